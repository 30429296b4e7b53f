#pragma once

#include "base/random.h"
#include "op/problem.h"

namespace aclbench {

/// A value of the key `quant` with what the seeded default avoids: the zero points that fast paths test for, and an
/// output scale that makes the multiplier a power of two or more than 1. The operator may refuse it.
Value edge_quantization(const Problem& problem, Random& random);

}  // namespace aclbench
