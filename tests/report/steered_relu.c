/* A relu on f32 vectors whose behaviour is chosen with macros, for the tests of verdicts and gates:
 *   NAME          the backend's name, its one implementation's, and its library's version
 *   REFUSAL       the reason that it gives for what it refuses
 *   REFUSES_FROM  it refuses vectors of this many elements or more
 *   SKIPS_FROM    it has no memory for those
 *   WRONG_FROM    it gets the first element of those wrong
 *   LISTED_TWICE  it lists its implementation twice
 *   SLEEP_US      each call sleeps this long
 *   LINKED        it takes the relu of an element from the function `linked_relu`, of another library */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): POSIX has the program define it. */
#define _POSIX_C_SOURCE 200809L
#include <aclbench/plugin.h>
#include <time.h>

#ifndef NAME
#define NAME "steered"
#endif
#ifndef REFUSAL
#define REFUSAL "only a relu of a short f32 vector"
#endif
#ifndef REFUSES_FROM
#define REFUSES_FROM INT64_MAX
#endif
#ifndef SKIPS_FROM
#define SKIPS_FROM INT64_MAX
#endif
#ifndef WRONG_FROM
#define WRONG_FROM INT64_MAX
#endif

#ifdef LINKED
float linked_relu(float value);
#else
static float linked_relu(float value) {
    return value < 0 ? 0 : value;
}
#endif

static const char* library_version(void) {
    return NAME;
}

static const char* const* implementations(const char* op) {
#ifdef LISTED_TWICE
    static const char* const names[] = {NAME, NAME, NULL};
#else
    static const char* const names[] = {NAME, NULL};
#endif
    return strcmp(op, "activation") == 0 ? names : NULL;
}

static aclbench_status validate(const aclbench_problem* problem) {
    const aclbench_tensor* src = problem->tensors[0];
    return aclbench_is(problem, "fn", "relu") && src->dtype == ACLBENCH_F32 && src->rank == 1 &&
                   src->count < REFUSES_FROM
               ? ACLBENCH_OK
               : REFUSAL;
}

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    if (problem->tensors[0]->count >= SKIPS_FROM) {
        config->failure = ACLBENCH_OUT_OF_MEMORY;
        return "no room";
    }
    return ACLBENCH_OK;
}

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    (void)window;
    const aclbench_tensor* src = pack->problem->tensors[0];
    const int64_t dst_stride = pack->problem->tensors[1]->strides[0];
    const float* from = aclbench_data(pack, "src");
    float* to = aclbench_data(pack, "dst");
    for (int64_t index = 0; index < src->count; ++index) {
        to[index * dst_stride] = linked_relu(from[index * src->strides[0]]);
    }
    if (src->count >= WRONG_FROM) {
        to[0] = -1;
    }
#ifdef SLEEP_US
    nanosleep(&(struct timespec){.tv_nsec = SLEEP_US * 1000L}, NULL);
#endif
    return ACLBENCH_OK;
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {.version = ACLBENCH_PLUGIN_VERSION,
                                           .size = sizeof(aclbench_plugin),
                                           .name = NAME,
                                           .library_version = library_version,
                                           .implementations = implementations,
                                           .validate = validate,
                                           .configure = configure,
                                           .run = run};
    return &plugin;
}
