#include "ops/spec/reference.h"

#include "base/parallel.h"
#include "ops/norm/norm.h"

namespace aclbench::norm {
namespace {

/// One set's exact statistics, and how far a correct kernel's may be from them.
struct Statistics {
    double mean = 0;
    double mean_error = 0;
    /// 1 / sqrt(variance + epsilon).
    double factor = 0;
    /// Relative.
    double factor_error = 0;
};

Statistics statistics_of(std::span<const double> set, bool centred, double epsilon, const SumError& of_values,
                         const SumError& of_squares) {
    const auto count = static_cast<double>(set.size());
    double sum = 0;
    double magnitude = 0;
    for (const double x : set) {
        sum += x;
        magnitude += std::fabs(x);
    }
    Statistics found;
    if (centred) {
        found.mean = sum / count;
        found.mean_error = of_values.of_mean(sum, magnitude, count);
    }
    double squares = 0;
    for (const double x : set) {
        squares += (x - found.mean) * (x - found.mean);
    }
    const double variance = squares / count;
    // Two passes add the square of the mean's error. Welford's running mean also errs in each term.
    const double from_mean = found.mean_error * (found.mean_error + 2 * std::sqrt(variance));
    const double variance_error =
        of_squares.of_mean(squares, squares, count) + 4 * f32_rounding * variance + from_mean + FLT_MIN;
    found.factor = 1 / std::sqrt(variance + epsilon);
    // OpenCL allows a square root 3 units in the last place, and there is one addition and one division.
    found.factor_error = 1 / (found.factor * std::sqrt(std::max(variance - variance_error, 0.0) + epsilon)) - 1 +
                         7 * f32_rounding + division_error;
    // A NaN must fill its set. What an infinity or an overflow gives depends on the algorithm.
    if (std::isnan(magnitude)) {
        return {NAN, 0, NAN, 0};
    }
    if (!(squares + count * from_mean < FLT_MAX)) {
        found.factor_error = HUGE_VAL;
    }
    return found;
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Problem& problem = job.problem;
    const Function function = function_of(problem);
    const Dims& shape = problem.tensors[0].shape;
    const int64_t size = set_size(problem);
    const int64_t weights = problem.tensors[1].count();
    // How many neighbouring elements share a scale and a bias.
    const int64_t run = is_per_channel(function) ? element_count(shape) / shape[0] / shape[1] : 1;
    const double epsilon = static_cast<float>(problem.params.at("epsilon").real());
    const bool has_bias = problem.flag("has_bias");

    // ONNX rounds the normalised value to the input's type before it is scaled, and again before the bias is added.
    const DType dtype = problem.dtype();
    const bool is_half = dtype == DType::f16 || dtype == DType::bf16;
    const double rounding = is_half ? std::ldexp(1, -precision_bits(dtype)) : f32_rounding;
    const double underflow = dtype == DType::f16 ? smallest_normal(dtype) * rounding : FLT_MIN;
    const double roundings = (has_bias ? 2 : 1) * rounding * (1 + rounding) + 3 * f32_rounding;

    // The low bits of the square of a short number are not random, so such squares round more often down than up.
    ReferenceJob of_squares{problem};
    of_squares.random_inputs = job.random_inputs && dtype == DType::f32;
    const SumError value_sums(job, size);
    const SumError square_sums(of_squares, size);

    const ReferenceJob::Output& dst = job.outputs[0];
    parallel_ranges(element_count(shape) / size, size * 8, [&](int64_t first_set, int64_t end_set) {
        for (int64_t first = first_set * size; first < end_set * size; first += size) {
            const Statistics s = statistics_of(job.values[0].subspan(first, size), function != Function::rms, epsilon,
                                               value_sums, square_sums);
            // A kernel may compute x * a + b, in which the mean cancels only after it has been scaled.
            const double shared_error =
                (s.mean_error + 3 * f32_rounding * std::fabs(s.mean)) * s.factor * (1 + s.factor_error) + underflow;
            const double relative_error = s.factor_error + roundings * (1 + s.factor_error);
            const bool is_nan = std::isnan(s.factor) && s.factor_error == 0;
            for (int64_t at = first, weight = first / run % weights; at < first + size; ++weight) {
                const double scale = job.values[1][weight];
                const double bias = has_bias ? job.values[2][weight] : 0;
                for (const int64_t end = at + run; at < end; ++at) {
                    const double normalised = (job.values[0][at] - s.mean) * s.factor;
                    const double error =
                        std::fabs(scale) * (shared_error * (1 + roundings) + std::fabs(normalised) * relative_error) +
                        2 * f32_rounding * std::fabs(bias) + (has_bias ? underflow : 0);
                    const bool may_overflow =
                        !(error + std::fabs(scale) * (std::fabs(normalised) + s.factor * (1 + std::fabs(s.mean))) <
                          FLT_MAX);
                    dst.values[at] = normalised * scale + bias;
                    dst.error_bounds[at] = is_nan ? 0 : may_overflow ? HUGE_VALF : static_cast<float>(error);
                }
            }
        }
    });
}

}  // namespace aclbench::norm
