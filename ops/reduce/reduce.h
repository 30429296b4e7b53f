#pragma once

#include "op/operator.h"
#include "ops/kernels/fold.h"

namespace aclbench::reduce {

using Function = Fold::Kind;

Function function_of(const Problem& problem);
/// For each of src's axes, whether it is reduced.
std::vector<bool> reduced_axes(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::reduce
