#include <cmath>

#include "op/catalogue.h"
#include "ops/binary/binary.h"
#include "ops/kernels/cpu/map_routines.h"

namespace aclbench::binary {
namespace {

uint64_t power_by_squaring(uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) {
        power *= (exponent & 1) != 0 ? base : 1;
    }
    return power;
}

/// Unsigned arithmetic wraps round, and gives the right low bits for any narrower type.
template <class Word>
uint64_t of_integers(const MapConstants& constants, Word a, Word b) {
    const auto x = static_cast<uint64_t>(a);
    const auto y = static_cast<uint64_t>(b);
    const auto is_negative = [](Word value) { return std::cmp_less(value, 0); };
    // A processor traps where a division overflows, or is by zero.
    const bool negates = std::cmp_equal(b, -1);
    const auto remainder = [&] { return negates || b == 0 ? Word{0} : a % b; };
    switch (static_cast<Function>(constants.function)) {
        case Function::add:
            return x + y;
        case Function::sub:
            return x - y;
        case Function::mul:
            return x * y;
        case Function::div:
            return negates || b == 0 ? x * y : static_cast<uint64_t>(a / b);
        case Function::min:
            return std::min(a, b);
        case Function::max:
            return std::max(a, b);
        case Function::pow:
            return is_negative(b) && x + 1 > 2 ? 0 : power_by_squaring(x, y);
        case Function::prelu:
            return is_negative(a) ? x * y : x;
        case Function::fmod:
            return remainder();
        case Function::mod:
            return remainder() + (remainder() != 0 && is_negative(a) != is_negative(b) ? b : 0);
        case Function::bit_and:
            return x & y;
        case Function::bit_or:
            return x | y;
        default:
            return x ^ y;
    }
}

float of_floats(const MapConstants& constants, float a, float b) {
    return static_cast<Function>(constants.function) == Function::pow ? std::pow(a, b) : std::fmod(a, b);
}

rowwise::MapFunction function_for(const Problem& problem) {
    using enum rowwise::VectorFunction;
    const Function function = function_of(problem);
    const MapConstants constants = constants_of(problem);
    if (has_integers(problem)) {
        return {problem.dtype() == DType::u64 ? rowwise::scalar_map<of_integers<uint64_t>>
                                              : rowwise::scalar_map<of_integers<int64_t>>,
                constants, DType::s64};
    }
    if (function == Function::pow || function == Function::fmod) {
        return {rowwise::scalar_map<of_floats>, constants};
    }
    // In the order of Function.
    constexpr std::array functions{sum, difference, product, quotient, minimum, maximum};
    return rowwise::vector_function(function == Function::prelu ? prelu : functions.at(static_cast<size_t>(function)),
                                    problem, constants);
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    return rowwise::map_kernel(problem, function_for(problem));
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure, [](const Problem& problem) { constants_of(problem); }}};
}

}  // namespace aclbench::binary
