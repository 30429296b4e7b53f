#pragma once

#include "op/operator.h"
#include "ops/kernels/fold.h"
#include "ops/kernels/scan.h"

namespace aclbench::reduce {

/// In the order of Scan::Kind. The first four are also those of Fold::Kind.
enum class Function { sum, mean, max, min, prod };

Function function_of(const Problem& problem);
/// For each of src's axes, whether it is reduced.
std::vector<bool> reduced_axes(const Problem& problem);
/// For kernels. Products and integers are a Scan, and all else is a Fold.
bool is_fold(const Problem& problem);
Fold fold_of(const Problem& problem);
Scan scan_of(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::reduce
