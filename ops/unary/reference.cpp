#include "ops/spec/reference.h"

#include "ops/spec/elementwise.h"
#include "ops/spec/integers.h"
#include "ops/unary/unary.h"

namespace aclbench::unary {
namespace {

constexpr double u = f32_rounding;

/// One of OpenCL's units in the last place is up to two roundings.
BoundedValue within_units(double y, double units, double absolute = 0) {
    return {y, 2 * units * u * std::fabs(y) + absolute};
}

/// A kernel may add 1 to exp(x) before it takes the logarithm, which makes that rounding absolute.
BoundedValue softplus(double x) {
    const double y = std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x)));
    return within_units(y, 3, 2 * u + exp_error(std::clamp(x, -128.0, 128.0)) / (1 + std::exp(-x)));
}

/// A kernel may compute exp(x) - 1, which keeps the whole error of exp(x) even where the result is tiny.
BoundedValue elu(double x, double alpha, double scale) {
    if (!(x < 0)) {
        return {scale * x};
    }
    const double of_exp = std::fabs(scale * alpha) * std::exp(x) * exp_error(std::max(x, -128.0));
    return within_units(scale * alpha * std::expm1(x), 4, of_exp);
}

BoundedValue real_result(Function function, double x, double alpha, double beta) {
    switch (function) {
        case Function::abs:
            return {std::fabs(x)};
        case Function::neg:
            return {-x};
        case Function::sign:
            return {x > 0 ? 1 : x < 0 ? -1 : x};
        case Function::floor:
            return {std::floor(x)};
        case Function::ceil:
            return {std::ceil(x)};
        case Function::round:
            return {std::nearbyint(x)};
        case Function::square:
            return {x * x};
        case Function::reciprocal:
            return {1 / x, division_error / std::fabs(x)};
        case Function::sqrt:
            return within_units(std::sqrt(x), 3);
        case Function::exp:
            return {std::exp(x), std::exp(x) * exp_error(x)};
        case Function::log:
            return within_units(std::log(x), 3, 2 * u);
        // Near their zeros, what is left after subtracting a multiple of pi has an absolute error.
        case Function::sin:
            return within_units(std::sin(x), 4, 2 * u * std::min(std::fabs(x), 1.0));
        case Function::cos:
            return within_units(std::cos(x), 4, 2 * u);
        case Function::erf:
            return within_units(std::erf(x), 16, 4 * u);
        case Function::softplus:
            return softplus(x);
        case Function::mish: {
            const BoundedValue inner = softplus(x);
            const BoundedValue outer = bounded_tanh(inner.value);
            return gated(x, {outer.value, outer.error_bound + (1 - outer.value * outer.value) * inner.error_bound});
        }
        case Function::swish: {
            // Rounding alpha x moves the sigmoid by less than u.
            const BoundedValue factor = bounded_sigmoid(alpha * x);
            return gated(x, {factor.value, factor.error_bound + u});
        }
        case Function::elu:
            return elu(x, alpha, 1);
        case Function::selu:
            return elu(x, alpha, beta);
        case Function::hard_sigmoid: {
            const double line = alpha * x + beta;
            const double error = u * (std::fabs(alpha * x) + std::fabs(line));
            return {std::clamp(line, 0.0, 1.0), line > -error && line < 1 + error ? error : 0};
        }
        default:
            return {smaller_of(larger_of(x, alpha), beta)};
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Function function = function_of(job.problem);
    if (is_integer(job.problem.dtype())) {
        const IntegerInput src(job, 0);
        for (int64_t position = 0; position < std::ssize(job.outputs[0].error_bounds); ++position) {
            const Integer x = src[position];
            const Integer sign = x > 0 ? 1 : x < 0 ? -1 : 0;
            store_integer(job.outputs[0], position,
                          function == Function::sign ? sign : x * (function == Function::abs ? sign : -1));
        }
        return;
    }
    const double alpha = coefficient(job.problem, "alpha");
    const double beta = coefficient(job.problem, "beta");
    apply_to_each(job, [&](double x) { return real_result(function, x, alpha, beta); });
}

}  // namespace aclbench::unary
