#include "device/accelerator/device_module.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/installation.h"
#include "base/text.h"

namespace aclbench {

const DeviceModule& load_device_module(const std::string& api) {
    const std::string path = fmt::format("{}/{}-devices.so", module_folder(), lowercase(api));
    require(std::filesystem::exists(path), "the {} module {} is missing; build or install aclbench again", api, path);
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        const std::string cause = dlerror();
        require(cause.find("libOpenCL") == std::string::npos,
                "the OpenCL loader cannot be loaded ({}); install it (Debian: ocl-icd-libopencl1) and a driver", cause);
        throw Refusal(fmt::format("the {} module cannot be loaded: {}", api, cause));
    }
    void* entry = dlsym(library, "aclbench_device_module");
    require(entry != nullptr, "{} is not aclbench's {} module", path, api);
    return *reinterpret_cast<decltype(&aclbench_device_module)>(entry)();
}

}  // namespace aclbench
