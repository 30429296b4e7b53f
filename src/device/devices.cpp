#include "device/devices.h"

#include "base/text.h"
#include "device/accelerator/device_module.h"
#include "device/host/host_device.h"
#include "device/opencl/devices.h"

namespace aclbench {

std::string api_name(DeviceApi api) {
    return api == DeviceApi::opencl ? "OpenCL" : api == DeviceApi::cuda ? "CUDA" : "host";
}

std::vector<DeviceInfo> list_devices(DeviceApi api) {
    if (api == DeviceApi::host) {
        return {HostDevice().info()};
    }
    return api == DeviceApi::opencl ? list_opencl_devices() : load_device_module(api_name(api)).list();
}

std::unique_ptr<Device> open_device(DeviceAddress address) {
    if (address.api == DeviceApi::host) {
        return std::make_unique<HostDevice>();
    }
    const int64_t count = std::ssize(list_devices(address.api));
    require(address.index >= 0 && address.index < count, "there is no {} device {}: found {}, counted from 0",
            api_name(address.api), address.index, plural(count, "device"));
    return load_device_module(api_name(address.api)).open(address.index);
}

}  // namespace aclbench
