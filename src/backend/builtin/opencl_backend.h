#pragma once

#include <memory>

#include "op/catalogue.h"

namespace aclbench {

/// The built-in OpenCL kernels.
std::unique_ptr<Backend> make_opencl_backend(const Catalogue& catalogue);

}  // namespace aclbench
