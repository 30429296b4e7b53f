#pragma once

#include <string>
#include <vector>

#include "op/operator.h"

namespace aclbench {

/// f32, f16 and bf16.
std::vector<DType> float_dtypes();
/// Those, qasymm8 and qasymm8_signed.
std::vector<DType> float_and_quantized_dtypes();

Key shape_key();
/// A boolean that is false by default.
Key flag_key(std::string name, std::vector<std::string> known_as = {});

/// The position of a choice among its words, as the enumeration that lists them in the same order.
int word_index(const Value& choice, const std::vector<std::string>& words);

/// Counts a negative axis from the end, unless it is out of range.
void resolve_axis(Value& axis, int64_t rank);
void require_axis(int64_t axis, const TensorDesc& tensor);

void require_shape(const TensorDesc& tensor, const Dims& shape);
void require_dtype(const TensorDesc& tensor, DType dtype);

/// Like ShapeRandom::shape, but it makes use of a large budget.
Dims random_shape(ShapeRandom& random, int rank, int64_t max_elements);
int random_rank(ShapeRandom& random);

Dims without_axis(Dims shape, int64_t axis);

}  // namespace aclbench
