#include "ops/spec/reference.h"

#include <numbers>

#include "base/parallel.h"
#include "ops/activation/activation.h"

namespace aclbench::activation {
namespace {

struct BoundedValue {
    double value = 0;
    double error_bound = 0;
};

BoundedValue exact_activation(Function function, double x, double alpha) {
    constexpr double u = f32_rounding;
    switch (function) {
        case Function::relu:
            return {x < 0 ? 0 : x};
        case Function::relu6:
            return {std::clamp(x, 0.0, 6.0)};
        case Function::leaky_relu:
            return x < 0 ? BoundedValue{alpha * x, u * std::fabs(alpha * x)} : BoundedValue{x};
        case Function::sigmoid: {
            // The constant term admits rational approximations and 0.5 + 0.5 tanh(x / 2), whose error is absolute.
            const double y = 1 / (1 + std::exp(-x));
            return {y, y * (division_error + u + (1 - y) * exp_error(x)) + 4 * u};
        }
        case Function::tanh: {
            // OpenCL's 5 units in the last place, and near 0 the cancellation in (e^2x - 1) / (e^2x + 1).
            const double y = std::tanh(x);
            return {y, 10 * u * std::fabs(y) + 6 * u};
        }
        case Function::gelu: {
            // OpenCL's erf may be off by 16 units in the last place, and 1 + erf makes that absolute for x < 0. Far
            // out, erf is exactly -1, so the bound stops growing.
            const double y = x * std::erfc(-x / std::numbers::sqrt2) / 2;
            return {y, 10 * u * std::fabs(std::max(x, -128.0)) + 3 * u * std::fabs(y)};
        }
        default: {
            // Near -3, x / 6 + 1 / 2 cancels.
            const double y = x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
            return {y, (division_error + 2 * u) * std::fabs(y) + (std::fabs(x) < 3.001 ? u * x * x : 0)};
        }
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Function function = function_of(job.problem);
    const double alpha = alpha_of(job.problem);
    parallel_ranges(std::ssize(job.outputs[0].values), 8, [&](int64_t begin, int64_t end) {
        for (int64_t position = begin; position < end; ++position) {
            const double x = job.values[0][position];
            const BoundedValue exact = exact_activation(function, x, alpha);
            job.outputs[0].values[position] = exact.value;
            // At -inf, the formulas that multiply x by a factor of 0 give NaN, and kernels that select give 0.
            const bool undefined = std::isnan(exact.value) && !std::isnan(x);
            job.outputs[0].error_bounds[position] = undefined                          ? HUGE_VAL
                                                    : std::isfinite(exact.error_bound) ? exact.error_bound
                                                                                       : 0;
        }
    });
}

}  // namespace aclbench::activation
