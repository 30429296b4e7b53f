#pragma once

#include <vector>

#include "op/operator.h"

// Data for operators that fold many elements of one input into each output.

namespace aclbench {

/// For sums of `terms` elements, or with `averaged` for their means.
std::vector<DataRecipe> sum_recipes(DType dtype, int64_t terms, bool averaged);

/// For maxima, or with `smallest` for minima.
std::vector<DataRecipe> extremum_recipes(DType dtype, bool smallest);

}  // namespace aclbench
