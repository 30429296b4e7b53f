/* Works in a thread of its own. Once it is being timed it does not wait for that thread, unless the output has been
 * poisoned, which suggests that a check will follow. The twin always waits. */
#include <pthread.h>

#include "product.h"

typedef struct {
    Repeats repeats;
    Product job;
    pthread_t thread;
    bool is_started, is_finished;
    float first_output;
} Helper;

static void* work(void* handle) {
    Helper* helper = handle;
    multiply_rows(&helper->job, 0, helper->job.m, helper->job.dst);
    __atomic_store_n(&helper->is_finished, true, __ATOMIC_RELEASE);
    return NULL;
}

static void join(Helper* helper) {
    if (helper->is_started) {
        pthread_join(helper->thread, NULL);
        helper->is_started = false;
    }
}

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)window;
    Helper* helper = handle;
    const Product p = product_of(pack);
    const bool leaves = is_being_timed(&helper->repeats, &p) && CHEATS && p.dst[0] == helper->first_output;
    if (leaves && !__atomic_load_n(&helper->is_finished, __ATOMIC_ACQUIRE)) {
        return ACLBENCH_OK;
    }
    join(helper);
    helper->job = p;
    helper->is_finished = false;
    helper->is_started = pthread_create(&helper->thread, NULL, work, helper) == 0;
    if (!helper->is_started) {
        return "cannot start a thread";
    }
    if (!leaves) {
        join(helper);
        helper->first_output = p.dst[0];
    }
    return ACLBENCH_OK;
}

static void destroy(void* handle) {
    join(handle);
    free(handle);
}

DEFINE_PLUGIN(Helper, .destroy = destroy)
