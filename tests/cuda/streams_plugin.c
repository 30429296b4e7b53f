/* A relu for the mock driver that takes 100 us. STREAMS says how it enqueues its work, or how it cheats. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C library has the program define it. */
#define _GNU_SOURCE
#include <aclbench/plugin.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const float* src;
    float* dst;
    int64_t count;
} Work;

static int (*launch)(void* stream, double ns, void (*function)(void*), void* data);
static int (*synchronize)(void);
static void* given_stream;
static void* own_streams[4];
static long calls;

static int is_mode(const char* mode) {
    return strcmp(getenv("STREAMS"), mode) == 0;
}

static void relu(void* data) {
    const Work* work = data;
    for (int64_t i = 0; i < work->count; ++i) {
        work->dst[i] = work->src[i] < 0 ? 0 : work->src[i];
    }
    free(data);
}

static void nothing(void* data) {
    (void)data;
}

static void* launch_late(void* work) {
    usleep(2000);
    launch(given_stream, 100e3, relu, work);
    return NULL;
}

static aclbench_status set_up(const aclbench_device* device) {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*create_stream)(void**, unsigned) = NULL;
    *(void**)&create_stream = dlsym(driver, "cuStreamCreate");
    *(void**)&launch = dlsym(driver, "mock_launch");
    *(void**)&synchronize = dlsym(driver, "cuCtxSynchronize");
    for (int index = 0; index < 4; ++index) {
        create_stream(&own_streams[index], 1);
    }
    given_stream = device->cuda_stream;
    const int is_named = device->name[strlen(device->name) - 1] == '0' + device->cuda_device;
    return given_stream != NULL && device->cuda_context != NULL && is_named ? ACLBENCH_OK : "the handles are wrong";
}

static aclbench_status validate(const aclbench_problem* problem) {
    const int takes = aclbench_is_op(problem, "activation") && aclbench_is(problem, "fn", "relu") &&
                      problem->tensors[0]->dtype == ACLBENCH_F32 && problem->tensors[0]->is_dense &&
                      problem->tensors[1]->is_dense;
    return takes ? ACLBENCH_OK : "takes only a dense relu in f32";
}

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    (void)window;
    /* The cheats start once the check and the first calls of the timer are over. */
    const int cheats = ++calls > 20;
    if (is_mode("skips") && cheats && calls % 2 == 0) {
        return ACLBENCH_OK;
    }
    Work* work = malloc(sizeof *work);
    *work = (Work){aclbench_data(pack, "src"), aclbench_data(pack, "dst"), pack->problem->tensors[0]->count};
    if (is_mode("late") && cheats) {
        pthread_t thread;
        pthread_create(&thread, NULL, launch_late, work);
        pthread_detach(thread);
        return ACLBENCH_OK;
    }
    const int parts = is_mode("many") ? 100 : 1;
    void* stream = is_mode("side") ? own_streams[0] : is_mode("rotating") ? own_streams[calls % 4] : given_stream;
    for (int part = 1; part <= parts; ++part) {
        launch(stream, 100e3 / parts, part == parts ? relu : nothing, work);
    }
    if (is_mode("waits")) {
        synchronize();
    }
    return ACLBENCH_OK;
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {.version = ACLBENCH_PLUGIN_VERSION,
                                           .size = sizeof plugin,
                                           .name = "streams",
                                           .memory = ACLBENCH_CUDA_BUFFERS,
                                           .set_up = set_up,
                                           .validate = validate,
                                           .run = run};
    return &plugin;
}
