#pragma once

#include "op/operator.h"

namespace aclbench {

/// Sets the parameters `requant_multiplier` and `requant_shift`, so that factor = multiplier / 2^(31 + shift) with the
/// multiplier in [2^30, 2^31). A factor of 0, for a case that is not quantized, sets both to 0.
void set_requantization(Problem& problem, double factor);

/// Gives the tensor a seeded quantization, unless the user gave one.
void quantize_if_unset(TensorDesc& tensor, Random& random);
/// The same, with this scale and a seeded zero point.
void quantize_if_unset(TensorDesc& tensor, double scale, Random& random);

/// The tensor has at most one scale, which is positive, and a zero point that its type can hold.
void require_per_tensor_quantization(const TensorDesc& tensor);

/// Every stored value of an integer type.
Distribution full_range(DType dtype);

}  // namespace aclbench
