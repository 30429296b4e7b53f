#pragma once

#include <memory>

#include "device/cuda/programs.h"

namespace aclbench::cuda {

/// See Launcher::instantiate. The builder must outlive the kernel.
std::unique_ptr<Kernel> make_plan_kernel(const LaunchPlan& plan, ProgramBuilder& programs, Handle stream,
                                         const DeviceInfo& device);

}  // namespace aclbench::cuda
