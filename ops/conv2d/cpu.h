#pragma once

#include "op/catalogue.h"
#include "ops/kernels/cpu/convolution.h"

namespace aclbench::conv2d {

cpu::Convolution cpu_convolution(const Problem& problem);

CpuImplementation cpu_depthwise();
CpuImplementation cpu_winograd();

}  // namespace aclbench::conv2d
