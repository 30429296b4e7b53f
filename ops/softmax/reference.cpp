#include "ops/spec/reference.h"

#include "base/parallel.h"
#include "ops/softmax/softmax.h"

namespace aclbench::softmax {
namespace {

/// Libraries' exp gives 0, or a constant, for results around the smallest normal f32.
constexpr double exp_floor = 0x1p-120;
/// The sum is at least 1, so it loses nothing by any number of terms this small.
constexpr double negligible_term = 0x1p-64;

void normalise_line(const ReferenceJob& job, int64_t first, int64_t length, int64_t step, bool logarithm) {
    const int64_t end = first + length * step;
    const std::span<const double> x = job.values[0];
    const std::span<double> results = job.outputs[0].values;
    double largest = -HUGE_VAL;
    for (int64_t at = first; at < end; at += step) {
        largest = larger_of(largest, x[at]);
    }
    const auto term_error = [&](int64_t at) { return exp_error(x[at] - largest) + f32_rounding * (largest - x[at]); };
    double sum = 0;
    double terms_error = 0;
    int64_t terms = 1;
    for (int64_t at = first; at < end; at += step) {
        results[at] = std::exp(x[at] - largest);
        sum += results[at];
        terms_error += results[at] > 0 ? results[at] * term_error(at) : 0;
        terms += results[at] > negligible_term ? 1 : 0;
    }
    // A kernel may rescale its sum as it meets larger values. The answer does not depend on an offset that the whole
    // line shares, so neither does the bound.
    const double log_sum = std::log(sum);
    const double shared_error = (terms_error + SumError(job, std::min(terms, length)).of_sum(sum, sum)) / sum +
                                f32_rounding * (8 + 7 * log_sum);
    for (int64_t at = first; at < end; at += step) {
        const double y = logarithm ? x[at] - largest - log_sum : results[at] / sum;
        const double error_bound = logarithm ? shared_error + 2 * f32_rounding * std::fabs(y)
                                             : y * (shared_error + term_error(at) + division_error) + exp_floor;
        results[at] = y;
        job.outputs[0].error_bounds[at] = std::isfinite(error_bound) ? error_bound : exp_floor;
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Dims& shape = job.problem.output().shape;
    const int64_t axis = job.problem.integer("axis");
    const int64_t length = shape[axis];
    const int64_t step = dense_strides(shape)[axis];
    const bool logarithm = job.problem.flag("log");
    parallel_ranges(element_count(shape) / length, length * 8, [&](int64_t first_line, int64_t end_line) {
        for (int64_t line = first_line; line < end_line; ++line) {
            normalise_line(job, line / step * step * length + line % step, length, step, logarithm);
        }
    });
}

}  // namespace aclbench::softmax
