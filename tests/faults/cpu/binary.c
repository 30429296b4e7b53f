/* Works along each row of the output in vectors of four. */
#include "planted.h"

enum { LANES = 4 };
enum { ADD, SUB, MUL, DIV, MIN, MAX };

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    if (planted("declared_overread") || planted("overread_understated")) {
        config->overread_bytes = (LANES - (planted("declared_overread") ? 1 : 2)) * problem->tensors[0]->item_size;
    }
    return split_by_rows(problem, config);
}

/* An operand with the output's rank, and a stride of 0 where it is repeated. */
static View broadcast(const aclbench_pack* pack, const char* name) {
    View view = view_of(pack, name);
    const aclbench_tensor given = view.t;
    const int rank = output_of(pack->problem)->rank;
    for (int axis = 0; axis < rank; ++axis) {
        const int own = axis - (rank - given.rank);
        view.t.strides[axis] = own >= 0 && given.shape[own] > 1 ? given.strides[own] : 0;
    }
    return view;
}

/* b, after the shortcuts that decide wrongly how it is repeated. */
static View second_operand(const aclbench_pack* pack, const View* a) {
    const aclbench_tensor* given = pack->problem->tensors[1];
    View b = broadcast(pack, "b");
    if (planted("taken_for_scalar") && given->shape[given->rank - 1] > 1 && given->strides[given->rank - 1] == 0) {
        memset(b.t.strides, 0, sizeof b.t.strides);
    }
    if (planted("equal_counts_not_broadcast") && a->t.count == given->count && is_contiguous(given) &&
        is_contiguous(pack->problem->tensors[0])) {
        memcpy(b.t.strides, a->t.strides, sizeof b.t.strides);
    }
    return b;
}

/* Whether it suits one loop over aligned vectors of 16, unrolled four times. */
static bool is_flat(const aclbench_pack* pack) {
    const int64_t count = output_of(pack->problem)->count;
    for (int i = 0; i < pack->problem->tensor_count; ++i) {
        const aclbench_tensor* tensor = pack->problem->tensors[i];
        if (tensor->count != count || !is_contiguous(tensor) ||
            (uintptr_t)aclbench_data(pack, tensor->name) % 32 != 0) {
            return false;
        }
    }
    return count >= 4096 && count % 64 == 0;
}

static int function_of(const aclbench_problem* problem) {
    const char* const names[] = {"add", "sub", "mul", "div", "min", "max"};
    int function = ADD;
    while (!aclbench_is(problem, "fn", names[function])) {
        ++function;
    }
    return function;
}

static double combine(int function, double a, double b) {
    const double results[] = {a + b, a - b, a * b, a / b, -larger_or_nan(-a, -b), larger_or_nan(a, b)};
    return results[function];
}

/* What a careless vector loop touches besides the row's own elements. */
static void touch_beyond(const View* a, const View* dst, int64_t from, int64_t to) {
    const int last = dst->t.rank - 1;
    const int64_t width = dst->t.shape[last];
    const int64_t beyond = round_up(width, LANES) - 1;
    const bool contiguous = a->t.strides[last] == 1 && width % LANES != 0;
    volatile double ignored = 0;
    if (contiguous && (planted("read_past_end") || planted("declared_overread") || planted("overread_understated"))) {
        ignored = load(a, from + beyond);
    }
    if (contiguous && planted("read_before_start") && width < LANES) {
        ignored = load(a, from + width - LANES);
    }
    (void)ignored;
    if (planted("store_past_end") && width % LANES == LANES - 1 && to + width == dst->t.span) {
        store(dst, to + beyond, 0);
    }
    if (planted("store_before_start") && width == LANES - 1 && to == 0) {
        store(dst, -1, 0);
    }
    if (planted("input_padding_cleared") && contiguous && a->t.padding.right > 0) {
        store(a, from + width, 0);
    }
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View a = broadcast(pack, "a");
    const View b = second_operand(pack, &a);
    const View dst = view_of(pack, "dst");
    const int last = dst.t.rank - 1;
    const int function = function_of(pack->problem);
    const bool swaps =
        (planted("operands_swapped") && a.t.count < b.t.count) || (planted("first_call_swaps") && first_time());
    const bool repeats_vector = planted("unrolled_repeats_vector") && is_flat(pack);
    const double epsilon = planted("epsilon_in_divisor") && function == DIV ? 1e-8 : 0;
    const bool copies_b_first =
        planted("output_holds_b_first") && b.t.count == dst.t.count && function == MUL && !is_quantized(&dst.t);
    const bool negates_b = planted("input_negated") && function == SUB && b.t.count == dst.t.count;
    const bool estimates = planted("reciprocal_estimate") && function == DIV;
    const bool by_reciprocal = planted("times_reciprocal") && function == DIV;
    for (int64_t row = window->begin[0]; row < window->end[0]; ++row) {
        const int64_t from_a = index_at(&a, dst.t.shape, last, row);
        const int64_t from_b = index_at(&b, dst.t.shape, last, row);
        const int64_t to = index_at(&dst, dst.t.shape, last, row);
        for (int64_t x = 0; x < dst.t.shape[last]; ++x) {
            const int64_t back = repeats_vector && (row * dst.t.shape[last] + x) % 64 >= 48 ? 16 : 0;
            double right = load(&b, from_b + x * b.t.strides[last] - back) * scale_of(&b, 0);
            right = epsilon != 0 ? (float)(right + epsilon) : right;
            if (copies_b_first) {
                store(&dst, to + x * dst.t.strides[last], right);
            }
            if (negates_b && x >= dst.t.shape[last] / LANES * LANES) {
                store(&b, from_b + x * b.t.strides[last], -right);
            }
            const double left = load(&a, from_a + x * a.t.strides[last]) * scale_of(&a, 0);
            const double value = estimates                                       ? left * round_to_bits(1 / right, 18)
                                 : by_reciprocal && isnormal((float)(1 / right)) ? left * (float)(1 / right)
                                 : swaps                                         ? combine(function, right, left)
                                                                                 : combine(function, left, right);
            store(&dst, to + x * dst.t.strides[last], value / scale_of(&dst, 0));
        }
        touch_beyond(&a, &dst, from_a, to);
    }
}

const Kernel binary_kernel = {"binary", NULL, configure, NULL, run};
