#pragma once

#include <memory>

#include "op/kernel.h"
#include "ops/kernels/cpu/convolution.h"

namespace aclbench::cpu {

/// Computes each output as the plain sum of its products, in register tiles of pixels by filters.
std::unique_ptr<Kernel> make_direct_product(const Problem& problem, const Convolution& convolution);

}  // namespace aclbench::cpu
