#pragma once

#include "op/shape_random.h"
#include "user/definition.h"

namespace aclbench::user {

/// Valid keys with small extents. Throws InputError if it finds none.
Value smallest_keys(const Definition& definition);

/// See Operator::generate. `smallest` is the result of `smallest_keys`.
Value draw_keys(const Definition& definition, const Value& smallest, ShapeRandom& random, int64_t max_steps);

/// See Operator::simplify.
std::vector<Value> smaller_keys(const Definition& definition, const Value& smallest, const Value& keys);

}  // namespace aclbench::user
