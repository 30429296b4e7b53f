#include "ops/spec/quantization.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/random.h"
#include "base/status.h"

namespace aclbench {
namespace {

float usable_scale(double scale) {
    return static_cast<float>(std::clamp<double>(scale, FLT_MIN, FLT_MAX));
}

}  // namespace

void set_requantization(Problem& problem, double factor) {
    int exponent = 0;
    int64_t multiplier = std::llround(std::ldexp(std::frexp(factor, &exponent), 31));
    if (multiplier == int64_t{1} << 31) {
        multiplier /= 2;
        ++exponent;
    }
    problem.params.set("requant_multiplier", multiplier).set("requant_shift", -exponent);
}

void quantize_if_unset(TensorDesc& tensor, Random& random) {
    // Drawn even if unused, so that giving one tensor's quantization leaves the others' zero points as they were.
    const Quantization drawn = random_quantization(tensor.dtype, random);
    if (tensor.quant.scales.empty()) {
        tensor.quant = drawn;
    }
}

void quantize_if_unset(TensorDesc& tensor, double scale, Random& random) {
    const int32_t zero_point = random_quantization(tensor.dtype, random).zero_point;
    if (tensor.quant.scales.empty()) {
        tensor.quant = {{usable_scale(scale)}, zero_point};
    }
}

RealRange real_range(const TensorDesc& tensor) {
    const double scale = tensor.quant.scale();
    return {scale * (lowest_value(tensor.dtype) - tensor.quant.zero_point),
            scale * (highest_value(tensor.dtype) - tensor.quant.zero_point)};
}

void quantize_to_hold(TensorDesc& tensor, RealRange range, Random& random) {
    if (!tensor.quant.scales.empty()) {
        return;
    }
    const double width = range.high - range.low;
    const double steps_below_zero = std::clamp(std::round(-range.low / width * 255), 8.0, 247.0);
    const auto zero_point = static_cast<int32_t>(lowest_value(tensor.dtype) + steps_below_zero);
    // A zero point of 0 would hide a kernel that ignores it.
    tensor.quant = {{usable_scale(width / 255 * (0.97 + 0.06 * random.unit()))}, zero_point != 0 ? zero_point : 3};
}

double largest_integer_sum(const Problem& problem, int64_t terms) {
    const auto largest_step = [](const TensorDesc& tensor) {
        const double zero = tensor.quant.zero_point;
        return std::max(highest_value(tensor.dtype) - zero, zero - lowest_value(tensor.dtype));
    };
    return static_cast<double>(terms) * largest_step(problem.tensors[0]) * largest_step(problem.tensors[1]);
}

void require_sums_fit_32_bits(const Problem& problem, int64_t terms) {
    require(is_float(problem.dtype()) || largest_integer_sum(problem, terms) <= INT32_MAX,
            "it sums in 32 bits, which at these zero points hold {} products of 8 bits, not {}",
            static_cast<int64_t>(INT32_MAX / largest_integer_sum(problem, 1)), terms);
}

Distribution full_range(DType dtype) {
    return {Distribution::Kind::integers, lowest_value(dtype), highest_value(dtype)};
}

}  // namespace aclbench
