#pragma once

#include "op/operator.h"

namespace aclbench::permute {

/// Output axis i is input axis perm[i].
Dims permutation(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::permute
