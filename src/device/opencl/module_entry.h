#pragma once

#include <memory>
#include <vector>

#include "op/launcher.h"

namespace aclbench {

/// What the OpenCL module exports. It is built with the program, so C++ types and exceptions may cross.
struct OpenClModule {
    /// Empty if the loader finds no platform.
    std::vector<DeviceInfo> (*list)();
    std::unique_ptr<Device> (*open)(int index);
};

}  // namespace aclbench

extern "C" const aclbench::OpenClModule* aclbench_opencl_module();
