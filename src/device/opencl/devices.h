#pragma once

#include <memory>
#include <vector>

#include "op/launcher.h"

namespace aclbench {

/// The devices of every platform, in the loader's order. Loads the OpenCL module on first use. Throws Refusal with the
/// cause and its remedy if there is no module, loader, driver or device.
std::vector<DeviceInfo> list_opencl_devices();

/// `index` counts in that list. Throws Refusal.
std::unique_ptr<Device> open_opencl_device(int index);

}  // namespace aclbench
