/* arg_reduce and cumsum. A cell is one line along the axis. */
#include "planted.h"

static aclbench_status split_by_lines(const aclbench_problem* problem, aclbench_config* config) {
    config->grid[0] = problem->tensors[0]->count / problem->tensors[0]->shape[aclbench_int(problem, "axis")];
    return ACLBENCH_OK;
}

static int64_t line_start(const View* view, int64_t axis, int64_t line) {
    aclbench_tensor lines = view->t;
    lines.shape[axis] = 1;
    return index_at(view, lines.shape, lines.rank, line);
}

static aclbench_status validate_arg_reduce(const aclbench_problem* problem) {
    return aclbench_int(problem, "keepdims") && aclbench_is(problem, "fn", "max") ? takes_floats(problem)
                                                                                  : "takes only max with keepdims";
}

static void run_arg_reduce(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    const int64_t axis = aclbench_int(pack->problem, "axis");
    const bool last = aclbench_int(pack->problem, "select_last_index");
    for (int64_t line = window->begin[0]; line < window->end[0]; ++line) {
        const int64_t start = line_start(&src, axis, line);
        int64_t best = 0;
        double largest = load(&src, start);
        for (int64_t index = 1; index < src.t.shape[axis]; ++index) {
            const double x = load(&src, start + index * src.t.strides[axis]);
            const bool ties = x == largest || (isnan(x) && isnan(largest));
            const bool is_in_lower_lane = planted("ties_by_lane") && index % 8 < best % 8;
            if (ties ? last || is_in_lower_lane : x > largest || isnan(x)) {
                best = index;
                largest = x;
            }
        }
        ((int64_t*)dst.buffer)[line_start(&dst, axis, line)] = planted("index_in_16_bits") ? (uint16_t)best : best;
    }
}

const Kernel arg_reduce_kernel = {"arg_reduce", validate_arg_reduce, split_by_lines, NULL, run_arg_reduce};

static void run_cumsum(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    const int64_t axis = aclbench_int(pack->problem, "axis");
    const int64_t length = src.t.shape[axis];
    const bool reverse = aclbench_int(pack->problem, "reverse");
    const bool exclusive = aclbench_int(pack->problem, "exclusive");
    for (int64_t line = window->begin[0]; line < window->end[0]; ++line) {
        const int64_t from = line_start(&src, axis, line);
        const int64_t to = line_start(&dst, axis, line);
        float carried = 0;
        float in_block = 0;
        for (int64_t turn = 0; turn < length; ++turn) {
            if (turn % 256 == 0) {
                carried = (planted("one_block_carried") ? 0 : carried) + in_block;
                in_block = 0;
            }
            const int64_t index = reverse ? length - 1 - turn : turn;
            const float x = (float)load(&src, from + index * src.t.strides[axis]);
            const float before = carried + in_block;
            in_block += x;
            const float after = carried + in_block;
            store(&dst, to + index * dst.t.strides[axis],
                  !exclusive                       ? after
                  : planted("own_term_subtracted") ? after - x
                                                   : before);
        }
    }
}

const Kernel cumsum_kernel = {"cumsum", takes_floats, split_by_lines, NULL, run_cumsum};
