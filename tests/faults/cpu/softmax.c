/* A cell is one line along the axis. */
#include "planted.h"

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    config->grid[0] = output_of(problem)->count / output_of(problem)->shape[aclbench_int(problem, "axis")];
    return ACLBENCH_OK;
}

typedef struct {
    const View* view;
    int64_t start, step;
} Line;

static float element(Line line, int64_t i) {
    return (float)load(line.view, line.start + i * line.step);
}

static float exponential(float x, float largest) {
    const float log2_e = 1.44269504F;
    if (planted("scaled_before_subtracting")) {
        return exp2f(x * log2_e - largest * log2_e);
    }
    return expf(planted("exponent_clamped") ? fmaxf(x - largest, -20) : x - largest);
}

/* Sums each block of 32 against its own maximum. It lacks the test for a block that is wholly masked. */
static float sum_by_blocks(Line from, int64_t length, float largest) {
    float sum = 0;
    for (int64_t begin = 0; begin < length; begin += 32) {
        const int64_t end = smaller(begin + 32, length);
        float own_largest = -INFINITY;
        float own_sum = 0;
        for (int64_t i = begin; i < end; ++i) {
            own_largest = fmaxf(own_largest, element(from, i));
        }
        for (int64_t i = begin; i < end; ++i) {
            own_sum += expf(element(from, i) - own_largest);
        }
        sum += own_sum * expf(own_largest - largest);
    }
    return sum;
}

static void normalise(Line from, Line to, int64_t length, bool logarithm) {
    float largest = planted("max_from_zero") ? 0 : planted("max_from_minus_65504") ? -65504 : -INFINITY;
    float sum = 0;
    const bool is_one_pass = planted("one_pass") || planted("one_pass_from_mask");
    const int64_t searched = planted("max_skips_tail") && length > 8 ? length / 8 * 8 : length;
    for (int64_t i = 0; i < searched; ++i) {
        const float next = fmaxf(largest, element(from, i));
        if (is_one_pass && (element(from, i) != -INFINITY || planted("one_pass_from_mask"))) {
            sum = sum * expf(largest - next) + expf(element(from, i) - next);
        }
        largest = next;
    }
    largest = planted("max_not_subtracted") ? 0 : largest;
    if (planted("masked_block")) {
        sum = sum_by_blocks(from, length, largest);
    } else if (!is_one_pass) {
        const bool keeps_terms = planted("terms_kept_in_output");
        const int64_t summed = planted("line_over_16384") ? smaller(length, 16384) : length;
        for (int64_t i = 0; i < summed; ++i) {
            const float term = exponential(element(from, i), largest);
            sum += term;
            if (keeps_terms && logarithm) {
                store(to.view, to.start + i * to.step, term);
            }
        }
    }
    const bool log_of_quotient = planted("log_of_quotient");
    sum += planted("epsilon_in_divisor") ? 1e-5F : 0;
    for (int64_t i = 0; i < length; ++i) {
        const float x = element(from, i);
        const float share = exponential(x, largest) / sum;
        store(to.view, to.start + i * to.step,
              !logarithm                    ? share
              : log_of_quotient             ? logf(share)
              : planted("log_added_to_max") ? x - (largest + logf(sum))
                                            : x - largest - logf(sum));
    }
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    const int64_t axis = aclbench_int(pack->problem, "axis");
    aclbench_tensor lines = dst.t;
    lines.shape[axis] = 1;
    for (int64_t line = window->begin[0]; line < window->end[0]; ++line) {
        normalise((Line){&src, index_at(&src, lines.shape, lines.rank, line), src.t.strides[axis]},
                  (Line){&dst, index_at(&dst, lines.shape, lines.rank, line), dst.t.strides[axis]}, dst.t.shape[axis],
                  aclbench_int(pack->problem, "log"));
    }
}

const Kernel softmax_kernel = {"softmax", NULL, configure, NULL, run};
