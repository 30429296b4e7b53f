#pragma once

#include <vector>

#include "op/catalogue.h"

namespace aclbench {

/// The host's side of convert_tensor.cl. See Catalogue::opencl_conversion.
std::vector<Launch> opencl_conversion(const TensorConversion& conversion, const DeviceInfo& device);

}  // namespace aclbench
