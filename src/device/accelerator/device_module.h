#pragma once

#include <memory>
#include <string>
#include <vector>

#include "op/launcher.h"

namespace aclbench {

/// What the module for one API exports. It is built with the program, so C++ types and exceptions may cross.
struct DeviceModule {
    /// May throw Refusal, or be empty.
    std::vector<DeviceInfo> (*list)();
    std::unique_ptr<Device> (*open)(int index);
};

/// Loads the module of "OpenCL" or "CUDA" for good, since drivers leave threads and exit handlers behind. Throws
/// Refusal.
const DeviceModule& load_device_module(const std::string& api);

/// Those of any device that compiles kernels and runs them from a queue.
constexpr DeviceCapabilities accelerator_capabilities{.host_addressable = false,
                                                      .splits_windows = false,
                                                      .queues_work = true,
                                                      .compiles = true,
                                                      .restart_is_costly = true};

}  // namespace aclbench

extern "C" const aclbench::DeviceModule* aclbench_device_module();
