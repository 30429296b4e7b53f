#pragma once

#include <vector>

#include "op/catalogue.h"

namespace aclbench {

/// The host's side of copy_items.cu, which changes the layout of a model's tensor between two nodes on a CUDA device.
std::vector<Launch> cuda_copy(const TensorConversion& conversion);

}  // namespace aclbench
