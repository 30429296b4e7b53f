/* pad, gather, scatter and nonzero, each in one cell. */
#include "planted.h"

static int64_t load_index(const View* view, int64_t position) {
    const int64_t at = planted("indices_taken_for_dense") && view->t.rank == 2
                           ? view->t.offset + position
                           : index_at(view, view->t.shape, view->t.rank, position);
    return ((const int64_t*)view->buffer)[at];
}

/* -1 for the constant. */
static int64_t padded_position(const aclbench_problem* problem, int64_t at, int64_t length) {
    if (at >= 0 && at < length) {
        return at;
    }
    if (aclbench_is(problem, "mode", "constant")) {
        return -1;
    }
    if (aclbench_is(problem, "mode", "wrap")) {
        return (at % length + length) % length;
    }
    if (aclbench_is(problem, "mode", "reflect") && length > 1) {
        const int64_t period = 2 * (length - 1);
        at = planted("reflects_once") ? (at < 0 ? -at : period - at)
                                      : smaller(llabs(at) % period, period - llabs(at) % period);
    }
    return at < 0 ? 0 : smaller(at, length - 1);
}

static void run_pad(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle, (void)window;
    const View src = view_of(pack, "src"), value = view_of(pack, "value"), dst = view_of(pack, "dst");
    const int64_t item = dst.t.item_size;
    const int64_t zero = planted("zero_not_zero_point") ? 0 : (uint8_t)dst.t.zero_point;
    int64_t before[ACLBENCH_MAX_RANK], kept[ACLBENCH_MAX_RANK];
    for (int axis = 0; axis < dst.t.rank; ++axis) {
        before[axis] = aclbench_int_at(pack->problem, "before", axis);
        kept[axis] =
            src.t.shape[axis] + smaller(before[axis], 0) + smaller(aclbench_int_at(pack->problem, "after", axis), 0);
    }
    for (int64_t position = 0; position < dst.t.count; ++position) {
        const char* from = src.buffer + src.t.offset * item;
        int64_t rest = position;
        for (int axis = dst.t.rank - 1; axis >= 0 && from != NULL; rest /= dst.t.shape[axis--]) {
            const int64_t removed = -smaller(before[axis], 0);
            const int64_t at =
                padded_position(pack->problem, rest % dst.t.shape[axis] - before[axis] - removed, kept[axis]);
            from = at < 0 ? NULL : from + (removed + at) * src.t.strides[axis] * item;
        }
        from = from != NULL ? from : value.buffer != NULL ? value.buffer + value.t.offset * item : (const char*)&zero;
        memcpy(dst.buffer + index_at(&dst, dst.t.shape, dst.t.rank, position) * item, from, item);
    }
}

static aclbench_status takes_slices(const aclbench_problem* problem) {
    return aclbench_is(problem, "mode", "slices") ? ACLBENCH_OK : "takes only slices";
}

/* The position in `table` of the element that comes `position`-th among the picked ones. */
static int64_t picked_position(const aclbench_pack* pack, const View* table, const View* indices, int64_t position) {
    const int64_t axis = aclbench_int(pack->problem, "axis");
    const int64_t length = table->t.shape[axis];
    int64_t inner = 1;
    for (int64_t later = axis + 1; later < table->t.rank; ++later) {
        inner *= table->t.shape[later];
    }
    int64_t index = load_index(indices, position / inner % indices->t.count);
    index = index >= 0 ? index : planted("negative_index_clamped") ? 0 : index + length;
    index = planted("index_in_12_bits") ? index % 4096 : index;
    return (position / inner / indices->t.count * length + index) * inner + position % inner;
}

static void run_gather(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle, (void)window;
    const View src = view_of(pack, "src"), indices = view_of(pack, "indices"), dst = view_of(pack, "dst");
    const int64_t item = dst.t.item_size;
    for (int64_t position = 0; position < dst.t.count; ++position) {
        const int64_t from = index_at(&src, src.t.shape, src.t.rank, picked_position(pack, &src, &indices, position));
        memcpy(dst.buffer + index_at(&dst, dst.t.shape, dst.t.rank, position) * item, src.buffer + from * item, item);
    }
}

static aclbench_status validate_scatter(const aclbench_problem* problem) {
    return takes_floats(problem) != ACLBENCH_OK ? takes_floats(problem) : takes_slices(problem);
}

static void run_scatter(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle, (void)window;
    const aclbench_problem* problem = pack->problem;
    const View src = view_of(pack, "src"), indices = view_of(pack, "indices"), updates = view_of(pack, "updates");
    const View dst = view_of(pack, "dst");
    for (int64_t position = 0; position < dst.t.count; ++position) {
        store(&dst, index_at(&dst, dst.t.shape, dst.t.rank, position),
              load(&src, index_at(&src, src.t.shape, src.t.rank, position)));
    }
    for (int64_t turn = 0; turn < updates.t.count; ++turn) {
        const int64_t position = planted("backwards") ? updates.t.count - 1 - turn : turn;
        const int64_t place = picked_position(pack, &dst, &indices, position);
        const View* old = planted("repeated_place_counts_once") ? &src : &dst;
        const double a = load(old, index_at(old, dst.t.shape, dst.t.rank, place));
        const double b = load(&updates, index_at(&updates, updates.t.shape, updates.t.rank, position));
        store(&dst, index_at(&dst, dst.t.shape, dst.t.rank, place),
              aclbench_is(problem, "reduction", "add")   ? a + b
              : aclbench_is(problem, "reduction", "mul") ? a * b
              : aclbench_is(problem, "reduction", "max") ? larger_or_nan(a, b)
              : aclbench_is(problem, "reduction", "min") ? -larger_or_nan(-a, -b)
                                                         : b);
    }
}

static void run_nonzero(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle, (void)window;
    const View src = view_of(pack, "src"), dst = view_of(pack, "indices");
    int64_t found = 0;
    for (int64_t position = 0; found < dst.t.shape[1]; ++position) {
        const bool is_past_end = position >= src.t.count;
        const double value = is_past_end ? 1 : load(&src, index_at(&src, src.t.shape, src.t.rank, position));
        if (is_past_end && planted("rest_unwritten")) {
            return;
        }
        if (planted("tiny_taken_for_zero") ? fabs(value) < 1e-12 : value == 0) {
            continue;
        }
        int64_t rest = position;
        for (int axis = src.t.rank - 1; axis >= 0; rest /= src.t.shape[axis--]) {
            ((int64_t*)dst.buffer)[dst.t.offset + axis * dst.t.strides[0] + found * dst.t.strides[1]] =
                is_past_end ? -1 : rest % src.t.shape[axis];
        }
        ++found;
    }
}

const Kernel pad_kernel = {"pad", NULL, NULL, NULL, run_pad};
const Kernel gather_kernel = {"gather", takes_slices, NULL, NULL, run_gather};
const Kernel scatter_kernel = {"scatter", validate_scatter, NULL, NULL, run_scatter};
const Kernel nonzero_kernel = {"nonzero", takes_floats, NULL, NULL, run_nonzero};
