#pragma once

#include <memory>

#include "op/catalogue.h"

namespace aclbench {

/// The built-in CPU kernels. `direct` runs on the best instruction set, and `direct@avx2` on the one named; every
/// other set that the machine can run is listed as an implementation of its own.
std::unique_ptr<Backend> make_cpu_backend(const Catalogue& catalogue);

}  // namespace aclbench
