#pragma once

#include "ops/kernels/indexed_copy.h"

namespace aclbench::indexed {

/// `second` holds the indices or the fill value.
Launch copy_launch(const PlanRequest& request, const Copy& copy, const Argument& dst, const Argument& src,
                   const Argument& second = TensorArgument{-1});

}  // namespace aclbench::indexed
