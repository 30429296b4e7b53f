#include "ops/spec/reference.h"

#include <numbers>

#include "ops/activation/activation.h"
#include "ops/spec/elementwise.h"

namespace aclbench::activation {
namespace {

BoundedValue exact_activation(Function function, double x, double alpha) {
    constexpr double u = f32_rounding;
    switch (function) {
        case Function::relu:
            return {x < 0 ? 0 : x};
        case Function::relu6:
            return {std::clamp(x, 0.0, 6.0)};
        case Function::leaky_relu:
            return x < 0 ? BoundedValue{alpha * x, u * std::fabs(alpha * x)} : BoundedValue{x};
        case Function::sigmoid:
            return bounded_sigmoid(x);
        case Function::tanh:
            return bounded_tanh(x);
        case Function::silu:
            return gated(x, bounded_sigmoid(x));
        case Function::gelu_tanh: {
            // Half of the error of tanh, and what five roundings of its argument do to it.
            const double argument = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
            return gated(x, {1 / (1 + std::exp(-2 * argument)), 12 * u});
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
    apply_to_each(job, [&](double x) { return exact_activation(function, x, alpha); });
}

}  // namespace aclbench::activation
