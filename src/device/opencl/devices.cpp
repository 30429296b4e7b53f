#include "device/opencl/devices.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "device/accelerator/device_module.h"

namespace aclbench {
namespace {

std::vector<std::filesystem::path> driver_registrations(const std::filesystem::path& place) {
    std::error_code ignored;
    if (place.extension() == ".icd" && std::filesystem::is_regular_file(place, ignored)) {
        return {place};
    }
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(place, ignored)) {
        if (entry.path().extension() == ".icd") {
            files.push_back(entry.path());
        }
    }
    std::sort(files.begin(), files.end());
    return files;
}

/// The loader answers alike for no driver and for a broken one, so this repeats its search to tell them apart.
std::string why_no_opencl_device() {
    const char* chosen = std::getenv("OCL_ICD_VENDORS");
    const std::string place = chosen != nullptr && *chosen != '\0' ? chosen : "/etc/OpenCL/vendors";
    std::vector<std::string> causes;
    for (const std::filesystem::path& file : driver_registrations(place)) {
        std::string library;
        std::getline(std::ifstream(file), library);
        if (dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr) {
            causes.push_back(fmt::format("the driver in {} is broken ({})", file.string(), dlerror()));
        } else {
            causes.push_back(fmt::format("the driver in {} offers no device", file.string()));
        }
    }
    if (causes.empty()) {
        return fmt::format("no OpenCL driver is registered in {}; install one (Debian: pocl-opencl-icd)", place);
    }
    return "no OpenCL device: " + join(causes, "; ");
}

}  // namespace

std::vector<DeviceInfo> list_opencl_devices() {
    std::vector<DeviceInfo> devices = load_device_module("OpenCL").list();
    if (devices.empty()) {
        throw Refusal(why_no_opencl_device());
    }
    return devices;
}

}  // namespace aclbench
