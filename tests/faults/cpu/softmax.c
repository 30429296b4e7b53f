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

static void normalise(Line from, Line to, int64_t length, bool logarithm) {
    float largest = planted("max_from_zero") ? 0 : -INFINITY;
    float sum = 0;
    const float least_exponent = planted("exponent_clamped") ? -20 : -INFINITY;
    const int64_t searched = planted("max_skips_tail") && length > 8 ? length / 8 * 8 : length;
    for (int64_t i = 0; i < searched; ++i) {
        const float next = fmaxf(largest, element(from, i));
        if (element(from, i) != -INFINITY) {
            sum = sum * expf(largest - next) + expf(element(from, i) - next);
        }
        largest = next;
    }
    largest = planted("max_not_subtracted") ? 0 : largest;
    if (!planted("one_pass")) {
        const bool keeps_terms = planted("terms_kept_in_output");
        sum = 0;
        for (int64_t i = 0; i < length; ++i) {
            const float term = expf((float)larger_or_nan(element(from, i) - largest, least_exponent));
            sum += term;
            if (keeps_terms && logarithm) {
                store(to.view, to.start + i * to.step, term);
            }
        }
    }
    const bool log_of_quotient = planted("log_of_quotient");
    sum += planted("epsilon_in_divisor") ? 1e-5F : 0;
    for (int64_t i = 0; i < length; ++i) {
        const float shifted = element(from, i) - largest;
        const float share = expf((float)larger_or_nan(shifted, least_exponent)) / sum;
        store(to.view, to.start + i * to.step,
              !logarithm        ? share
              : log_of_quotient ? logf(share)
                                : shifted - logf(sum));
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
