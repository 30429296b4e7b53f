#include "hunt/edge_quantization.h"

namespace aclbench {

Value edge_quantization(const Problem& problem, Random& random) {
    Value quant = Value::mapping();
    double input_scales = 1;
    for (const TensorDesc& tensor : problem.tensors) {
        if (!is_quantized(tensor.dtype) || tensor.quant.scales.size() != 1) {
            continue;
        }
        const bool rescaled = tensor.role == Role::output && random.chance(0.4);
        const double scale = rescaled ? input_scales / random.pick({0.25, 1.0, 1.5, 3.0}) : tensor.quant.scale();
        input_scales *= tensor.quant.scale();
        if (rescaled || (tensor.role != Role::output && random.chance(0.5)) || random.chance(0.1)) {
            const auto lowest = static_cast<int64_t>(lowest_value(tensor.dtype));
            const auto zero_point = random.pick<int64_t>({0, 0, 0, lowest, lowest + 128, lowest + 255});
            quant.set(tensor.name, Value::mapping({{"scale", scale}, {"zero_point", zero_point}}));
        }
    }
    return quant;
}

}  // namespace aclbench
