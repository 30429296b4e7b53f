/* A permute of 4-byte elements that the environment steers, for the tests of reports and of interrupted runs:
 *   STAND_IN_NAME     the backend's name
 *   STAND_IN_REFUSAL  the reason for refusing other types
 *   STAND_IN_FAULTY   it zeroes the end of rows of 4n+3 elements, and stores into dst's right padding
 *   STAND_IN_PASSES   it does its work this many times
 *   STAND_IN_STALL    it never returns from a case of this many elements, once it has created the file `stalled`
 *   STAND_IN_LOSE     it aborts in a case of this many elements, and cannot be set up while the file `lost` exists */
#include <aclbench/plugin.h>
#include <stdlib.h>
#include <unistd.h>

static int64_t setting(const char* name) {
    const char* value = getenv(name);
    return value != NULL ? strtoll(value, NULL, 10) : 0;
}

static void touch(const char* path) {
    fclose(fopen(path, "w"));
}

static aclbench_status set_up(const aclbench_device* device) {
    (void)device;
    return access("lost", F_OK) == 0 ? "the device has fallen off the bus" : ACLBENCH_OK;
}

static aclbench_status validate(const aclbench_problem* problem) {
    const char* refusal = getenv("STAND_IN_REFUSAL");
    if (aclbench_is_op(problem, "permute") && problem->tensors[0]->item_size == 4) {
        return ACLBENCH_OK;
    }
    return refusal != NULL ? refusal : "only a permute of 4-byte elements";
}

static void permute(const aclbench_pack* pack, int faulty) {
    const aclbench_tensor* src = pack->problem->tensors[0];
    const aclbench_tensor* dst = pack->problem->tensors[1];
    const volatile uint32_t* from = aclbench_data(pack, "src");
    uint32_t* to = aclbench_data(pack, "dst");
    const int64_t width = dst->shape[dst->rank - 1];
    int64_t src_strides[ACLBENCH_MAX_RANK];
    for (int axis = 0; axis < dst->rank; ++axis) {
        src_strides[axis] = src->strides[aclbench_int_at(pack->problem, "perm", axis)];
    }
    for (int64_t position = 0; position < dst->count; ++position) {
        int64_t read = 0;
        int64_t written = 0;
        int64_t rest = position;
        for (int axis = dst->rank - 1; axis >= 0; --axis) {
            read += rest % dst->shape[axis] * src_strides[axis];
            written += rest % dst->shape[axis] * dst->strides[axis];
            rest /= dst->shape[axis];
        }
        const int slips = faulty && position % width == width - 1;
        to[written] = slips && width % 4 == 3 ? 0 : from[read];
        if (slips && dst->padding.right > 0) {
            to[written + 1] = 0;
        }
    }
}

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    (void)window;
    const int64_t count = pack->problem->tensors[0]->count;
    while (count == setting("STAND_IN_STALL")) {
        touch("stalled");
        pause();
    }
    if (count == setting("STAND_IN_LOSE")) {
        touch("lost");
        abort();
    }
    for (int64_t pass = 0; pass == 0 || pass < setting("STAND_IN_PASSES"); ++pass) {
        permute(pack, setting("STAND_IN_FAULTY") != 0);
    }
    return ACLBENCH_OK;
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static aclbench_plugin plugin = {.version = ACLBENCH_PLUGIN_VERSION,
                                     .size = sizeof(aclbench_plugin),
                                     .set_up = set_up,
                                     .validate = validate,
                                     .run = run};
    const char* name = getenv("STAND_IN_NAME");
    plugin.name = name != NULL ? name : "stand-in";
    return &plugin;
}
