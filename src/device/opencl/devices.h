#pragma once

#include <vector>

#include "op/launcher.h"

namespace aclbench {

/// The devices of every platform, in the loader's order. Loads the OpenCL module on first use. Throws Refusal with the
/// cause and its remedy if there is no module, loader, driver or device.
std::vector<DeviceInfo> list_opencl_devices();

}  // namespace aclbench
