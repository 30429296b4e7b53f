/* cast and quantize. A cell is one row of the output. */
#include "planted.h"

static aclbench_status validate_cast(const aclbench_problem* problem) {
    const bool takes = problem->tensors[0]->dtype == ACLBENCH_F32 &&
                       (aclbench_is(problem, "to", "bf16") || aclbench_is(problem, "to", "s32"));
    return takes ? ACLBENCH_OK : "takes only f32 to bf16 and s32";
}

static void run_cast(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    for (int64_t position = first_of(window, &dst); position < end_of(window, &dst); ++position) {
        const float x = (float)load(&src, broadcast_index(&src, &dst, position));
        const int64_t to = broadcast_index(&dst, &dst, position);
        uint32_t bits = 0;
        memcpy(&bits, &x, sizeof bits);
        if (dst.t.dtype == ACLBENCH_S32) {
            const float whole = planted("integer_rounded_down") ? floorf(x) : x;
            ((int32_t*)dst.buffer)[to] = fabsf(x) < 0x1p31F ? (int32_t)whole : INT32_MIN;
        } else {
            const uint32_t rounding = planted("ties_away") ? 0x8000 : 0x7fff + (bits >> 16 & 1);
            ((uint16_t*)dst.buffer)[to] = isnan(x) ? 0x7fc0 : (uint16_t)((bits + rounding) >> 16);
        }
    }
}

const Kernel cast_kernel = {"cast", validate_cast, split_by_rows, NULL, run_cast};

static aclbench_status validate_quantize(const aclbench_problem* problem) {
    return aclbench_is(problem, "to", "u8") ? ACLBENCH_OK : "takes only u8";
}

static int64_t scale_position(const aclbench_problem* problem, int64_t position) {
    const aclbench_tensor* src = problem->tensors[0];
    const int64_t axis = aclbench_int(problem, "axis");
    const int64_t block = aclbench_int(problem, "block_size");
    int64_t inner = 1;
    for (int64_t later = axis + 1; later < src->rank; ++later) {
        inner *= src->shape[later];
    }
    const int64_t extent = src->shape[axis];
    const int64_t index = position / inner % extent;
    if (block == 0) {
        return aclbench_int(problem, "per_tensor") ? 0 : index;
    }
    const int64_t blocks = problem->tensors[1]->shape[axis];
    const bool is_merged = planted("short_block_merged") && extent > block && index / block == extent / block;
    return (position / inner / extent * blocks + index / block - is_merged) * inner + position % inner;
}

static void run_quantize(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View scale = view_of(pack, "scale");
    const View zero_point = view_of(pack, "zero_point");
    const View dst = view_of(pack, "dst");
    for (int64_t position = first_of(window, &dst); position < end_of(window, &dst); ++position) {
        const int64_t at = scale_position(pack->problem, position);
        const float x = (float)load(&src, broadcast_index(&src, &dst, position));
        const float step = (float)load(&scale, broadcast_index(&scale, &scale, at));
        const float zero = zero_point.buffer ? (float)load(&zero_point, broadcast_index(&zero_point, &scale, at)) : 0;
        const float steps = planted("by_reciprocal") ? x * (1 / step) : x / step;
        const float y = planted("ties_away")          ? roundf(steps) + zero
                        : planted("zero_point_first") ? rintf(steps + zero)
                        : planted("through_int")      ? (fabsf(steps) < 0x1p31F ? rintf(steps) : -0x1p31F) + zero
                                                      : rintf(steps) + zero;
        ((uint8_t*)dst.buffer)[broadcast_index(&dst, &dst, position)] = (uint8_t)fminf(fmaxf(y, 0), 255);
    }
}

const Kernel quantize_kernel = {"quantize", validate_quantize, split_by_rows, NULL, run_quantize};
