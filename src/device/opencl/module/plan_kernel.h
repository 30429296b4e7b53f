#pragma once

#include <memory>

#include "device/opencl/module/programs.h"

namespace aclbench {

/// See Launcher::instantiate. The other arguments must outlive the kernel.
std::unique_ptr<Kernel> make_plan_kernel(const LaunchPlan& plan, ProgramBuilder& programs, CommandQueue& queue,
                                         const DeviceInfo& device);

}  // namespace aclbench
