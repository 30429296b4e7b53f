#pragma once

#include "op/operator.h"
#include "op/quantization.h"

namespace aclbench {

/// Sets the parameters `requant_multiplier` and `requant_shift`, so that factor = multiplier / 2^(31 + shift) with the
/// multiplier in [2^30, 2^31). A factor of 0, for a case that is not quantized, sets both to 0.
void set_requantization(Problem& problem, double factor);

/// Gives the tensor a seeded quantization, unless the user gave one.
void quantize_if_unset(TensorDesc& tensor, Random& random);
/// The same, with this scale and a seeded zero point.
void quantize_if_unset(TensorDesc& tensor, double scale, Random& random);

struct RealRange {
    double low = 0;
    double high = 0;
};

/// The real values that a quantized tensor can hold.
RealRange real_range(const TensorDesc& tensor);
/// Unless the user gave one, a quantization that holds about this range, which must include 0.
void quantize_to_hold(TensorDesc& tensor, RealRange range, Random& random);

/// The largest magnitude that a sum of `terms` products of the first two tensors can have, in their integer steps.
double largest_integer_sum(const Problem& problem, int64_t terms);
/// For kernels that sum 8-bit products in 32 bits. Any other type passes.
void require_sums_fit_32_bits(const Problem& problem, int64_t terms);

/// Every stored value of an integer type.
Distribution full_range(DType dtype);

}  // namespace aclbench
