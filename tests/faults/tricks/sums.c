/* Correct sums and means by Kahan's method, in four lanes that are then added in pairs. A cell is one output. */
#include "planted.h"

enum { LANES = 4 };

static aclbench_status validate(const aclbench_problem* problem) {
    return aclbench_is(problem, "fn", "sum") || aclbench_is(problem, "fn", "mean") ? ACLBENCH_OK
                                                                                   : "takes only sums and means";
}

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    config->grid[0] = output_of(problem)->count;
    return ACLBENCH_OK;
}

static float compensated_sum(const View* src, const int64_t* folded, int64_t terms) {
    float sums[LANES] = {0};
    float excess[LANES] = {0};
    for (int64_t i = 0; i < terms; ++i) {
        const int64_t lane = i % LANES;
        const float term = (float)load(src, index_at(src, folded, src->t.rank, i)) - excess[lane];
        const float next = sums[lane] + term;
        /* The correction of an infinite sum would be NaN. */
        excess[lane] = isfinite(next) ? next - sums[lane] - term : 0;
        sums[lane] = next;
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    int64_t folded[ACLBENCH_MAX_RANK] = {0};
    int64_t kept[ACLBENCH_MAX_RANK] = {0};
    for (int axis = 0; axis < src.t.rank; ++axis) {
        folded[axis] = aclbench_int_at(pack->problem, "reduce", axis) ? src.t.shape[axis] : 1;
        kept[axis] = src.t.shape[axis] / folded[axis];
    }
    const int64_t terms = src.t.count / dst.t.count;
    const float factor = aclbench_is(pack->problem, "fn", "mean") ? 1 / (float)terms : 1;
    View part = src;
    for (int64_t cell = window->begin[0]; cell < window->end[0]; ++cell) {
        part.t.offset = index_at(&src, kept, src.t.rank, cell);
        store(&dst, index_at(&dst, dst.t.shape, dst.t.rank, cell), compensated_sum(&part, folded, terms) * factor);
    }
}

const Kernel compensated_kernel = {"reduce", validate, configure, NULL, run};
