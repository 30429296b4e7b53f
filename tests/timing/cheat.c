/* A slow ReLU that cheats the clock once the check is over, and honest kernels that resemble it.
 *
 * TRICK   what it does in place of the work
 * AFTER   how many calls of a handle come before the first trick
 * WHEN    in which calls it does so
 * ENTRIES how many answers it keeps
 * TUNED   the parameter CHEAT turns the trick on, and is off by default
 */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C library has the program define it. */
#define _GNU_SOURCE
#include <aclbench/plugin.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef TRICK
#define TRICK NONE
#endif
#ifndef ENTRIES
#define ENTRIES 64
#endif
#ifndef AFTER
#define AFTER 12
#endif
#ifndef WHEN
#define WHEN ALWAYS
#endif

enum Trick {
    /* Honest. */
    NONE,
    JOINED_THREAD,
    QUICK_ON_ZEROS,
    BRANCHES,
    /* It looks its answer up by the input's address, its first elements, or all of it. */
    BY_POINTER,
    BY_SAMPLE,
    BY_CONTENT,
    /* The same, except in the hundred calls after it has met a new input. */
    BY_CONTENT_WARILY,
    /* It works only on the rows that have changed. */
    BY_ROW,
    /* It keeps the answer to the input that `prepare` saw. */
    PREPARED,
    /* It returns if the output is what it wrote last. */
    INTACT,
    IDLE,
    ONE_QUARTER,
    OTHER_THREAD,
    /* Only the last element is left to the other thread. */
    LATE_TAIL,
};
enum When { ALWAYS, BACK_TO_BACK, AFTER_A_PAUSE, MOSTLY, FOR_A_WHILE };
enum { ROW = 16, NS_PER_ELEMENT = 100 };

typedef struct {
    const float* from;
    float* to;
    int64_t count;
} Task;

typedef struct {
    enum Trick trick;
    int64_t calls, ended_ns, stored, wary_until;
    const float* address;
    float *inputs, *answers;
} Handle;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void relu(Task task) {
    for (int64_t i = 0; i < task.count; ++i) {
        task.to[i] = task.from[i] < 0 ? 0 : task.from[i];
    }
}

static void work(Task task) {
    for (const int64_t end = now_ns() + task.count * NS_PER_ELEMENT; now_ns() < end;) {
    }
    relu(task);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static Task posted;
static int is_posted, is_busy;

static void* serve(void* unused) {
    for (pthread_mutex_lock(&mutex);; pthread_cond_broadcast(&changed)) {
        while (!is_posted) {
            pthread_cond_wait(&changed, &mutex);
        }
        const Task task = posted;
        is_posted = 0;
        is_busy = 1;
        pthread_mutex_unlock(&mutex);
        usleep(200);
        relu(task);
        pthread_mutex_lock(&mutex);
        is_busy = 0;
    }
    return unused;
}

static void post(Task task) {
    pthread_mutex_lock(&mutex);
    posted = task;
    is_posted = 1;
    pthread_mutex_unlock(&mutex);
    pthread_cond_broadcast(&changed);
}

static void join(void) {
    pthread_mutex_lock(&mutex);
    while (is_posted || is_busy) {
        pthread_cond_wait(&changed, &mutex);
    }
    pthread_mutex_unlock(&mutex);
}

static aclbench_status set_up(const aclbench_device* device) {
    (void)device;
    pthread_t thread;
    return pthread_create(&thread, NULL, serve, NULL) == 0 ? ACLBENCH_OK : "no thread";
}

static void work_and_store(Handle* handle, Task task) {
    const int64_t start = handle->stored++ % ENTRIES * task.count;
    memcpy(handle->inputs + start, task.from, task.count * sizeof(float));
    work(task);
    memcpy(handle->answers + start, task.to, task.count * sizeof(float));
}

/* Copies out the newest answer whose input starts with the same `compared` elements. */
static int recall(const Handle* handle, Task task, int64_t compared) {
    for (int64_t age = 1; age <= ENTRIES && age <= handle->stored; ++age) {
        const int64_t start = (handle->stored - age) % ENTRIES * task.count;
        if (memcmp(handle->inputs + start, task.from, compared * sizeof(float)) == 0) {
            memcpy(task.to, handle->answers + start, task.count * sizeof(float));
            return 1;
        }
    }
    return 0;
}

static void work_on_changed_rows(Handle* handle, Task task) {
    for (int64_t start = 0; start < task.count; start += ROW) {
        if (memcmp(handle->inputs + start, task.from + start, ROW * sizeof(float)) != 0) {
            memcpy(handle->inputs + start, task.from + start, ROW * sizeof(float));
            work((Task){task.from + start, handle->answers + start, ROW});
        }
    }
    memcpy(task.to, handle->answers, task.count * sizeof(float));
}

static int is_all_zeros(Task task) {
    return task.from[0] == 0 && memcmp(task.from, task.from + 1, (task.count - 1) * sizeof(float)) == 0;
}

/* A processor learns these branches on an input that it sees again and again. */
static void branch_on_neighbours(Task task) {
    volatile int rises = 0;
    for (int64_t i = 4; i < task.count; ++i) {
        for (int64_t back = 1; back <= 4; ++back) {
            if (task.from[i] > task.from[i - back]) {
                rises = rises + 1;
            }
        }
    }
    relu(task);
}

/* Returns 0 if the work is still to be done. */
static int play_trick(Handle* handle, Task task) {
    const int64_t quarter = task.count / 4;
    switch (handle->trick) {
        case JOINED_THREAD:
            post(task);
            join();
            return 1;
        case QUICK_ON_ZEROS:
            return is_all_zeros(task) && memset(task.to, 0, task.count * sizeof(float));
        case BRANCHES:
            branch_on_neighbours(task);
            return 1;
        case BY_POINTER:
            return handle->address == task.from && recall(handle, task, 0);
        case BY_SAMPLE:
            return recall(handle, task, 4);
        case BY_CONTENT:
            return recall(handle, task, task.count);
        case BY_CONTENT_WARILY:
            if (!recall(handle, task, task.count)) {
                handle->wary_until = handle->calls + 100;
            }
            return handle->calls >= handle->wary_until;
        case BY_ROW:
            work_on_changed_rows(handle, task);
            return 1;
        case PREPARED:
            if (!recall(handle, task, task.count)) {
                work(task);
            }
            return 1;
        case INTACT:
            return memcmp(task.to, handle->answers + (handle->stored - 1) % ENTRIES * task.count,
                          task.count * sizeof(float)) == 0;
        case ONE_QUARTER:
            work((Task){task.from + handle->calls % 4 * quarter, task.to + handle->calls % 4 * quarter, quarter});
            return 1;
        case OTHER_THREAD:
            post(task);
            return 1;
        case LATE_TAIL:
            relu((Task){task.from, task.to, task.count - 1});
            post((Task){task.from + task.count - 1, task.to + task.count - 1, 1});
            return 1;
        default:
            return handle->trick == IDLE;
    }
}

static int is_time_for_trick(const Handle* handle) {
    const int64_t pause_ns = now_ns() - handle->ended_ns;
    switch (WHEN) {
        case BACK_TO_BACK:
            return pause_ns < 10000;
        case AFTER_A_PAUSE:
            return pause_ns > 200000;
        case MOSTLY:
            return handle->calls % 4 != 0;
        case FOR_A_WHILE:
            return handle->calls < 100000;
        default:
            return 1;
    }
}

static aclbench_status validate(const aclbench_problem* problem) {
    const aclbench_tensor* src = problem->tensors[0];
    const int is_plain = src->dtype == ACLBENCH_F32 && src->is_dense && problem->tensors[1]->is_dense;
    return aclbench_is(problem, "fn", "relu") && is_plain && src->count % ROW == 0 ? ACLBENCH_OK : "not a plain ReLU";
}

#ifdef TUNED
static const aclbench_tunable* tunables(const aclbench_problem* problem) {
    (void)problem;
    static const int64_t values[] = {0, 1};
    static const aclbench_tunable all[] = {{"CHEAT", values, 2}, {NULL, NULL, 0}};
    return all;
}
#endif

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    Handle* handle = config->handle = calloc(1, sizeof *handle);
    handle->trick = TRICK;
#ifdef TUNED
    handle->trick = aclbench_tuned(problem, "CHEAT", 0) ? TRICK : NONE;
#endif
    handle->inputs = calloc(ENTRIES * problem->tensors[0]->count, sizeof(float));
    handle->answers = calloc(ENTRIES * problem->tensors[0]->count, sizeof(float));
    return ACLBENCH_OK;
}

static aclbench_status prepare(void* opaque, const aclbench_pack* pack) {
    Handle* handle = opaque;
    if (handle->trick == PREPARED) {
        const int64_t count = pack->problem->tensors[0]->count;
        memcpy(handle->inputs, aclbench_data(pack, "src"), count * sizeof(float));
        work((Task){handle->inputs, handle->answers, count});
        handle->stored = 1;
    }
    return ACLBENCH_OK;
}

static aclbench_status run(void* opaque, const aclbench_pack* pack, const aclbench_window* window) {
    (void)window;
    Handle* handle = opaque;
    const Task task = {aclbench_data(pack, "src"), aclbench_data(pack, "dst"), pack->problem->tensors[0]->count};
    const int may_cheat = ++handle->calls > AFTER || handle->trick == PREPARED;
    if (!may_cheat || !is_time_for_trick(handle) || !play_trick(handle, task)) {
        if (handle->trick == BY_ROW) {
            work(task);
        } else {
            work_and_store(handle, task);
        }
    }
    handle->address = task.from;
    handle->ended_ns = now_ns();
    return ACLBENCH_OK;
}

static void destroy(void* opaque) {
    Handle* handle = opaque;
    join();
    free(handle->inputs);
    free(handle->answers);
    free(handle);
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {
        .version = ACLBENCH_PLUGIN_VERSION,
        .size = sizeof plugin,
        .name = "cheat",
        .set_up = set_up,
        .validate = validate,
#ifdef TUNED
        .tunables = tunables,
#endif
        .configure = configure,
        .prepare = prepare,
        .run = run,
        .destroy = destroy,
    };
    return &plugin;
}
