#pragma once

#include <vector>

#include "hunt/hunt_target.h"
#include "op/shape_random.h"

// What a hunt draws only for a target that has opted in. For any other, no random number is used.

namespace aclbench {

/// The operator's single words for `dtype` that the target may be offered.
std::vector<DType> hunted_dtypes(const HuntTarget& hunted);

/// A value of `dtype`: mostly `word`, and sometimes a mapping or another value that the target lists.
Value draw_dtype(const HuntTarget& hunted, DType word, ShapeRandom& random);
/// The operator's type with which a case whose first input has this one is generated.
DType type_for_generator(const Operator& op, DType first);
/// The first input's type under a value of `dtype`.
DType first_type(const Operator& op, const Value& dtype);

/// A value of `format` for these tensors.
Value draw_format(const HuntTarget& hunted, const Problem& problem, ShapeRandom& random);

/// Fits a generated case's sizes to its block types, and now and then gives it a later word, a format, an extent of 0
/// or a scalar.
void add_opt_ins(const HuntTarget& hunted, Value& keys, ShapeRandom& random);

}  // namespace aclbench
