#pragma once

#include "base/random.h"
#include "op/problem.h"

namespace aclbench {

/// A seeded scale and a non-zero zero point.
Quantization random_quantization(DType dtype, Random& random);
/// Gives all quantized tensors the quantization that the user gave one of them, or else a seeded one.
void share_quantization(Problem& problem, Random& random);

/// The tensor has at most one scale, which is positive, and a zero point that its type can hold.
void require_per_tensor_quantization(const TensorDesc& tensor);
/// For operators that pass stored values on unchanged.
void require_shared_quantization(const Problem& problem);

}  // namespace aclbench
