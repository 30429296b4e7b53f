#include "ops/spec/reference.h"

#include <optional>

#include "ops/binary/binary.h"
#include "ops/spec/elementwise.h"
#include "ops/spec/integers.h"

namespace aclbench::binary {
namespace {

/// All but division and powers are correctly rounded everywhere.
BoundedValue real_result(Function function, double a, double b) {
    switch (function) {
        case Function::add:
            return {a + b};
        case Function::sub:
            return {a - b};
        case Function::mul:
            return {a * b};
        case Function::div:
            return {a / b, division_error * std::fabs(a / b)};
        case Function::min:
            return {smaller_of(a, b)};
        case Function::max:
            return {larger_of(a, b)};
        case Function::prelu:
            return {a < 0 ? a * b : a};
        case Function::fmod:
            return {std::fmod(a, b)};
        default: {
            // OpenCL's 16 units in the last place, or what exp(b log a) makes of the logarithm's 3.
            const double y = std::pow(a, b);
            return {y, y == 0 ? 0 : (32 + 8 * std::fabs(std::log(std::fabs(y)))) * f32_rounding * std::fabs(y)};
        }
    }
}

/// With a negative exponent, it is rounded towards zero.
Integer integer_power(Integer base, Integer exponent) {
    if (exponent < 0) {
        return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
    }
    const Integer root = exponent > 1 ? integer_power(base, exponent / 2) : 1;
    return wrapped_product(wrapped_product(root, root), exponent % 2 == 1 ? base : 1);
}

/// Empty for a division by zero.
std::optional<Integer> integer_result(Function function, Integer a, Integer b) {
    const bool divides = function == Function::div || function == Function::fmod || function == Function::mod;
    if ((divides && b == 0) || (function == Function::pow && a == 0 && b < 0)) {
        return std::nullopt;
    }
    switch (function) {
        case Function::add:
            return a + b;
        case Function::sub:
            return a - b;
        case Function::mul:
            return wrapped_product(a, b);
        case Function::div:
            return a / b;
        case Function::min:
            return std::min(a, b);
        case Function::max:
            return std::max(a, b);
        case Function::pow:
            return integer_power(a, b);
        case Function::prelu:
            return a < 0 ? wrapped_product(a, b) : a;
        case Function::fmod:
            return a % b;
        case Function::mod:
            return (a % b + b) % b;
        case Function::bit_and:
            return a & b;
        case Function::bit_or:
            return a | b;
        default:
            return a ^ b;
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Function function = function_of(job.problem);
    const ReferenceJob::Output& dst = job.outputs[0];
    if (is_integer(job.problem.dtype())) {
        const IntegerInput a(job, 0);
        const IntegerInput b(job, 1);
        return for_each_broadcast_element(job.problem, [&](int64_t position, const InputPositions& at) {
            const std::optional<Integer> result = integer_result(function, a[at[0]], b[at[1]]);
            store_integer(dst, position, result.value_or(0));
            dst.error_bounds[position] = result ? 0 : HUGE_VALF;
        });
    }
    for_each_broadcast_element(job.problem, [&](int64_t position, const InputPositions& at) {
        const BoundedValue result = real_result(function, job.values[0][at[0]], job.values[1][at[1]]);
        dst.values[position] = result.value;
        dst.error_bounds[position] = std::isfinite(result.value) ? static_cast<float>(result.error_bound) : 0;
    });
}

}  // namespace aclbench::binary
