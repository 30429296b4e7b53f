#pragma once

#include <cstddef>

#include "op/data_recipe.h"
#include "tensor/descriptor.h"
#include "tensor/dtype.h"

namespace aclbench {

/// Random stored elements. They depend on the arguments alone, not on the number of threads that draw them.
void draw_elements(const Distribution& distribution, DType dtype, int64_t count, uint64_t seed, std::byte* elements);

/// Random blocks, whose scales give their elements about the magnitudes of the distribution.
void draw_blocks(const Distribution& distribution, DType dtype, int64_t count, uint64_t seed, std::byte* blocks);

/// `elements` are dense and in logical order.
void edit_lines(const LineEdit& edit, const TensorDesc& tensor, uint64_t seed, std::byte* elements);

/// Makes some elements exactly zero and some equal to the one before, as they are after a ReLU and never are by chance.
/// For floats of up to 32 bits.
void plant_zeros_and_ties(DType dtype, int64_t count, uint64_t seed, std::byte* elements);

}  // namespace aclbench
