#pragma once

#include <memory>

#include "op/kernel.h"
#include "ops/kernels/scan.h"

namespace aclbench::rowwise {

std::unique_ptr<Kernel> scan_kernel(const Problem& problem, const Scan& scan);

}  // namespace aclbench::rowwise
