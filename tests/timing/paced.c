/* A transposition whose cost and faults are chosen with macros, for the timing tests and benchmark.
 *
 * PASSES      how often it does its work
 * SPIN_NS     each call lasts this long
 * FIRST_NS    the first call of each handle, and `configure`, last this long
 * AFTER       FAULT strikes from this call of a handle on, which is later than any check goes
 * JOURNAL     a file that gets the start and end of each call, and the process's id
 * BUSY_NS     a thread of its own spins this long after each call
 * TUNED       the values of the parameter MODE, which picks a speed or a fault
 * TWO_IMPLS   a second implementation never spins
 */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): POSIX has the program define it. */
#define _POSIX_C_SOURCE 200809L
#include <aclbench/plugin.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef PASSES
#define PASSES 1
#endif
#ifndef SPIN_NS
#define SPIN_NS 0
#endif
#ifndef FIRST_NS
#define FIRST_NS 0
#endif
#ifndef AFTER
#define AFTER 40
#endif
#ifndef FAULT
#define FAULT NONE
#endif

enum Fault { NONE, IDLE, WRONG, OVERRUN, OVERRUN_ONCE, CRASH, HANG, REFUSE };

typedef struct {
    int64_t calls, spin_ns, after;
    enum Fault fault;
} Handle;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void spin_until(int64_t end_ns) {
    while (now_ns() < end_ns) {
    }
}

static void note(int64_t start_ns) {
#ifdef JOURNAL
    FILE* journal = fopen(JOURNAL, "a");
    fprintf(journal, "%lld %lld %d\n", (long long)start_ns, (long long)now_ns(), (int)getpid());
    fclose(journal);
#endif
    (void)start_ns;
}

#ifdef BUSY_NS
static sem_t called;

static void* linger(void* unused) {
    while (sem_wait(&called) == 0) {
        const int64_t start = now_ns();
        while (sem_trywait(&called) == 0) {
        }
        spin_until(start + BUSY_NS);
        note(start);
    }
    return unused;
}

static aclbench_status set_up(const aclbench_device* device) {
    (void)device;
    pthread_t thread;
    sem_init(&called, 0, 0);
    return pthread_create(&thread, NULL, linger, NULL) == 0 ? ACLBENCH_OK : "no thread";
}
#endif

#ifdef TWO_IMPLS
static const char* const* implementations(const char* op) {
    (void)op;
    static const char* const names[] = {"usual", "hasty", NULL};
    return names;
}
#endif

#ifdef TUNED
static const int64_t modes[] = {TUNED};
#else
static const int64_t modes[] = {0};
#endif

static aclbench_status validate(const aclbench_problem* problem) {
    const aclbench_tensor* src = problem->tensors[0];
    if (!aclbench_is_op(problem, "permute") || src->rank != 2 || aclbench_int(problem, "perm0") != 1 ||
        src->dtype != ACLBENCH_F32 || src->is_view || problem->tensors[1]->is_view) {
        return "it only transposes f32 matrices";
    }
    return aclbench_tuned(problem, "MODE", modes[0]) == 9 ? "MODE 9 is not for this case" : ACLBENCH_OK;
}

#ifdef TUNED
static const aclbench_tunable* tunables(const aclbench_problem* problem) {
    (void)problem;
    static const aclbench_tunable all[] = {{"MODE", modes, sizeof modes / sizeof *modes}, {NULL, NULL, 0}};
    return all;
}

/* 0 is slow and 1 quicker. The quickest are faulty: 2 to 8 from the first call, and 12 to 18 only when timed. */
static void apply_mode(const aclbench_problem* problem, Handle* handle) {
    const int64_t mode = aclbench_tuned(problem, "MODE", modes[0]);
    handle->spin_ns = mode == 0 || mode == 10 ? 100000 : mode == 1 ? 20000 : 0;
    handle->fault = mode % 10 < 2 ? NONE : (enum Fault)(mode % 10 - 1);
    handle->after = mode < 10 ? 0 : 12;
}
#endif

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    spin_until(now_ns() + FIRST_NS);
    Handle* handle = malloc(sizeof *handle);
    *handle = (Handle){0, SPIN_NS, AFTER, FAULT};
#ifdef TUNED
    apply_mode(problem, handle);
#endif
    handle->spin_ns *= strcmp(problem->impl, "hasty") != 0;
    config->handle = handle;
    return ACLBENCH_OK;
}

static aclbench_status run(void* opaque, const aclbench_pack* pack, const aclbench_window* window) {
    (void)window;
    const int64_t start = now_ns();
    Handle* handle = opaque;
    const int64_t call = handle->calls++;
    const enum Fault fault = call >= handle->after ? handle->fault : NONE;
    const aclbench_tensor* src = pack->problem->tensors[0];
    const int64_t src_row = src->strides[0];
    const int64_t dst_row = pack->problem->tensors[1]->strides[0];
    const uint32_t* from = aclbench_data(pack, "src");
    volatile uint32_t* to = aclbench_data(pack, "dst");
    for (int pass = 0; pass < (fault == IDLE ? 0 : PASSES); ++pass) {
        for (int64_t row = 0; row < src->shape[0]; ++row) {
            for (int64_t column = 0; column < src->shape[1]; ++column) {
                to[column * dst_row + row] = from[row * src_row + column];
            }
        }
    }
    if (fault == WRONG) {
        to[0] ^= 1;
    } else if (fault == OVERRUN || (fault == OVERRUN_ONCE && call == handle->after)) {
        to[(src->shape[1] - 1) * dst_row + src->shape[0]] = 0;
    } else if (fault == CRASH) {
        abort();
    } else if (fault == HANG) {
        pause();
    }
    spin_until(start + (call == 0 && FIRST_NS > 0 ? FIRST_NS : handle->spin_ns));
    note(start);
#ifdef BUSY_NS
    sem_post(&called);
#endif
    return fault == REFUSE ? "worn out" : ACLBENCH_OK;
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {
        .version = ACLBENCH_PLUGIN_VERSION,
        .size = sizeof plugin,
        .name = "paced",
#ifdef BUSY_NS
        .set_up = set_up,
#endif
#ifdef TWO_IMPLS
        .implementations = implementations,
#endif
        .validate = validate,
#ifdef TUNED
        .tunables = tunables,
#endif
        .configure = configure,
        .run = run,
        .destroy = free,
    };
    return &plugin;
}
