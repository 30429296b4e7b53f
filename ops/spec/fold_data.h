#pragma once

#include <vector>

#include "op/operator.h"

// Data for operators that fold many elements of one input into each output.

namespace aclbench {

/// For sums of `terms` elements, or with `averaged` for their means.
DataRecipes sum_recipes(DType dtype, int64_t terms, bool averaged, DType accumulator);

/// For maxima, or with `smallest` for minima. Masks run along `axis`: see LineEdit.
DataRecipes extremum_recipes(DType dtype, bool smallest, int axis);

/// Long sums with so many zeros that a narrow accumulator can get them right. The first set is of terms of 1 or -1, at
/// most `most_units` of them, and is exact. The second has a dozen positive terms of up to `scale`.
std::vector<DataRecipe> narrow_sum_recipes(int64_t terms, DType accumulator, double scale, int64_t most_units);

}  // namespace aclbench
