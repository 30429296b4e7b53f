#pragma once

#include "op/operator.h"
#include "ops/kernels/fold.h"

namespace aclbench::reduce {

/// The first four are those of Fold::Kind.
enum class Function { sum, mean, max, min, prod };

Function function_of(const Problem& problem);
/// For each of src's axes, whether it is reduced.
std::vector<bool> reduced_axes(const Problem& problem);
/// For kernels.
Fold fold_of(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::reduce
