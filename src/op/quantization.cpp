#include "op/quantization.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"

namespace aclbench {

Quantization random_quantization(DType dtype, Random& random) {
    const auto middle = static_cast<int64_t>(lowest_value(dtype)) + 128;
    const int64_t distance = random.between(3, 40);
    const int64_t zero_point = random.chance(0.5) ? middle + distance : middle - distance;
    return {{static_cast<float>(0.01 + 0.04 * random.unit())}, static_cast<int32_t>(zero_point)};
}

void share_quantization(Problem& problem, Random& random) {
    const auto given =
        std::ranges::find_if(problem.tensors, [](const TensorDesc& tensor) { return !tensor.quant.scales.empty(); });
    const Quantization shared =
        given != problem.tensors.end() ? given->quant : random_quantization(problem.dtype(), random);
    for (TensorDesc& tensor : problem.tensors) {
        if (is_quantized(tensor.dtype) && tensor.quant.scales.empty()) {
            tensor.quant = shared;
        }
    }
    require_shared_quantization(problem);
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

void require_shared_quantization(const Problem& problem) {
    const TensorDesc& first = problem.tensors.front();
    for (const TensorDesc& tensor : problem.tensors) {
        if (is_quantized(tensor.dtype)) {
            require(tensor.dtype == first.dtype && tensor.quant == first.quant,
                    "the tensors of {} share one quantization, but {}'s differs", problem.op, tensor.name);
            require_per_tensor_quantization(tensor);
        }
    }
}

}  // namespace aclbench
