#pragma once

#include "op/operator.h"

namespace aclbench::pool2d {

/// Otherwise it takes the maximum.
bool averages(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::pool2d
