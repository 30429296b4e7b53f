#include "ops/common/quantization.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace aclbench {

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
        tensor.quant = {{static_cast<float>(std::clamp<double>(scale, FLT_MIN, FLT_MAX))}, zero_point};
    }
}

void require_per_tensor_quantization(const TensorDesc& tensor) {
    const Quantization& quant = tensor.quant;
    if (quant.scales.empty()) {
        return;
    }
    require(quant.scales.size() == 1, "{} has {} scales, but takes one; only per_channel weights take more",
            tensor.name, quant.scales.size());
    require(quant.scale() > 0 && std::isfinite(quant.scale()), "{} has a scale of {}; scales are positive and finite",
            tensor.name, quant.scale());
    require(quant.zero_point >= lowest_value(tensor.dtype) && quant.zero_point <= highest_value(tensor.dtype),
            "{} has a zero point of {}, but holds {} to {}", tensor.name, quant.zero_point, lowest_value(tensor.dtype),
            highest_value(tensor.dtype));
}

Distribution full_range(DType dtype) {
    return {Distribution::Kind::integers, lowest_value(dtype), highest_value(dtype)};
}

}  // namespace aclbench
