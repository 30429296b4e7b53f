#include "ops/kernels/cpu/convolution.h"

#include <cfloat>

namespace aclbench::cpu {

ImageSteps steps_of(const TensorDesc& tensor) {
    const auto step = [&](int axis, int64_t dense) {
        return tensor.shape[axis] > 1 ? tensor.strides[axis] * tensor.item_bytes() : dense;
    };
    ImageSteps steps;
    steps.channel = step(1, tensor.item_bytes());
    steps.column = step(3, tensor.shape[1] * tensor.item_bytes());
    steps.row = step(2, tensor.shape[3] * steps.column);
    steps.image = step(0, tensor.shape[2] * steps.row);
    return steps;
}

Bounds bounds_of(const Convolution& convolution, const TensorDesc& dst) {
    if (!is_quantized(dst.dtype)) {
        return convolution.activation;
    }
    const auto in_steps = [&](double real) {
        return static_cast<float>(std::clamp(std::rint(real / dst.quant.scale()),
                                             lowest_value(dst.dtype) - dst.quant.zero_point,
                                             highest_value(dst.dtype) - dst.quant.zero_point));
    };
    return {in_steps(convolution.activation.low), in_steps(convolution.activation.high)};
}

float requantization_scale(const TensorPack& pack, int64_t filter) {
    const double scale =
        double{pack[0].desc->quant.scale()} * pack[1].desc->quant.scale(filter) / pack.output().desc->quant.scale();
    return static_cast<float>(std::min<double>(scale, FLT_MAX));
}

}  // namespace aclbench::cpu
