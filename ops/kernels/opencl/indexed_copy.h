#pragma once

#include "ops/kernels/indexed_copy.h"

namespace aclbench::indexed {

/// The OpenCL type in which 1, 2, 4, 8 or 16 bytes are moved.
const char* word_type(int64_t bytes);

/// `second` holds the indices or the fill value.
Launch copy_launch(const PlanRequest& request, const Copy& copy, const Argument& dst, const Argument& src,
                   const Argument& second = TensorArgument{-1});

}  // namespace aclbench::indexed
