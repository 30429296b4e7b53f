/* batch_norm, comparison, unary and where. A cell is one row of the output. */
#include "planted.h"

static void run_batch_norm(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    const View of_channel[] = {view_of(pack, "scale"), view_of(pack, "bias"), view_of(pack, "mean"),
                               view_of(pack, "variance")};
    const float epsilon = planted("epsilon_fixed") ? 1e-5F : (float)aclbench_real(pack->problem, "epsilon");
    const int64_t plane = dst.t.count / dst.t.shape[0] / dst.t.shape[1];
    for (int64_t position = first_of(window, &dst); position < end_of(window, &dst); ++position) {
        float given[4];
        for (int i = 0; i < 4; ++i) {
            given[i] = (float)load(&of_channel[i], broadcast_index(&of_channel[i], &of_channel[i], position / plane));
        }
        const float factor =
            given[0] / sqrtf(planted("epsilon_as_floor") ? fmaxf(given[3], epsilon) : given[3] + epsilon);
        const float x = (float)load(&src, broadcast_index(&src, &dst, position));
        store(&dst, broadcast_index(&dst, &dst, position), x * factor + (given[1] - given[2] * factor));
    }
}

const Kernel batch_norm_kernel = {"batch_norm", takes_floats, split_by_rows, NULL, run_batch_norm};

static aclbench_status validate_comparison(const aclbench_problem* problem) {
    return problem->tensors[0]->dtype == ACLBENCH_S64 && aclbench_is(problem, "fn", "less") ? ACLBENCH_OK
                                                                                            : "takes only less in s64";
}

static void run_comparison(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View a = view_of(pack, "a");
    const View b = view_of(pack, "b");
    const View dst = view_of(pack, "dst");
    for (int64_t position = first_of(window, &dst); position < end_of(window, &dst); ++position) {
        const int64_t x = ((const int64_t*)a.buffer)[broadcast_index(&a, &dst, position)];
        const int64_t y = ((const int64_t*)b.buffer)[broadcast_index(&b, &dst, position)];
        const bool is_less = planted("through_doubles") ? (double)x < (double)y
                             : planted("by_difference") ? ((uint64_t)x - (uint64_t)y) >> 63
                                                        : x < y;
        ((uint8_t*)dst.buffer)[broadcast_index(&dst, &dst, position)] = is_less * (planted("true_is_255") ? 255 : 1);
    }
}

const Kernel comparison_kernel = {"comparison", validate_comparison, split_by_rows, NULL, run_comparison};

static aclbench_status validate_unary(const aclbench_problem* problem) {
    return aclbench_is(problem, "fn", "round") || aclbench_is(problem, "fn", "softplus")
               ? takes_floats(problem)
               : "takes only round and softplus";
}

static void run_unary(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    const bool rounds = aclbench_is(pack->problem, "fn", "round");
    for (int64_t position = first_of(window, &dst); position < end_of(window, &dst); ++position) {
        const float x = (float)load(&src, broadcast_index(&src, &dst, position));
        const float softplus = x > 20 && !planted("unguarded_exp") ? x : logf(1 + expf(x));
        store(&dst, broadcast_index(&dst, &dst, position),
              !rounds                ? softplus
              : planted("ties_away") ? roundf(x)
                                     : rintf(x));
    }
}

const Kernel unary_kernel = {"unary", validate_unary, split_by_rows, NULL, run_unary};

static aclbench_status validate_where(const aclbench_problem* problem) {
    return problem->tensors[0]->dtype == ACLBENCH_F32 ? ACLBENCH_OK : "takes only f32";
}

static void run_where(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View a = view_of(pack, "a");
    const View b = view_of(pack, "b");
    const View condition = view_of(pack, "condition");
    const View dst = view_of(pack, "dst");
    for (int64_t position = first_of(window, &dst); position < end_of(window, &dst); ++position) {
        const float* x = (const float*)a.buffer + broadcast_index(&a, &dst, position);
        const float* y = (const float*)b.buffer + broadcast_index(&b, &dst, position);
        const int64_t asked = planted("condition_repeated_whole") ? broadcast_index(&condition, &condition, position)
                                                                  : broadcast_index(&condition, &dst, position);
        const float weight = condition.buffer[asked];
        const float blend = weight * *x + (1 - weight) * *y;
        memmove((float*)dst.buffer + broadcast_index(&dst, &dst, position),
                planted("blended") ? &blend
                : weight != 0      ? x
                                   : y,
                sizeof blend);
    }
}

const Kernel where_kernel = {"where", validate_where, split_by_rows, NULL, run_where};
