#pragma once

#include <cstddef>

#include "op/data_recipe.h"
#include "tensor/descriptor.h"
#include "tensor/dtype.h"

namespace aclbench {

/// Random stored elements. They depend on the arguments alone, not on the number of threads that draw them.
void draw_elements(const Distribution& distribution, DType dtype, int64_t count, uint64_t seed, std::byte* elements);

/// `elements` are dense and in logical order.
void edit_lines(const LineEdit& edit, const TensorDesc& tensor, uint64_t seed, std::byte* elements);

/// Makes some elements exactly zero and some equal to the one before, as they are after a ReLU and never are by chance.
/// For floats of 16 or 32 bits.
void plant_zeros_and_ties(DType dtype, int64_t count, uint64_t seed, std::byte* elements);

}  // namespace aclbench
