#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

#include "op/device.h"

namespace aclbench {

/// One device of the machine.
struct DeviceAddress {
    DeviceApi api = DeviceApi::host;
    /// In the API's list.
    int index = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 of an ordering for a pointer.
    auto operator<=>(const DeviceAddress&) const = default;
};

/// Loads the API's module on first use. Throws Refusal with the cause and its remedy if it finds no device.
std::vector<DeviceInfo> list_devices(DeviceApi api);

/// Throws Refusal.
std::unique_ptr<Device> open_device(DeviceAddress address);

/// "OpenCL", "CUDA" or "host".
std::string api_name(DeviceApi api);

}  // namespace aclbench
