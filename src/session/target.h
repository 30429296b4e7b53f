#pragma once

#include "device/devices.h"
#include "results/record.h"
#include "worker/protocol.h"

namespace aclbench {

/// A backend on one device that was set up successfully.
struct Target {
    BackendSpec spec;
    /// The backend's own name; " #2" tells equal ones apart.
    std::string name;
    bool under_oclgrind = false;
    /// Under compute-sanitizer.
    bool sanitized = false;
    int device_index = 0;
    DeviceInfo device;
    /// The device's name, likewise made unique.
    std::string device_name;
    /// The `--backend` value that picks exactly this one.
    std::string selector;
    std::vector<Implementations> implementations;
    /// Of the library behind a plugin. Empty if it names none.
    std::string library_version;

    /// Empty if it lacks the operator.
    std::vector<std::string> implementations_of(const std::string& op) const;
    OptIns opt_ins_of(const std::string& op) const;
    const DeviceCapabilities& capabilities() const { return device.capabilities; }
    /// Tells the devices of a machine apart.
    DeviceAddress address() const { return {device.api, device_index}; }
    TargetRecord record() const;
};

struct UnusableBackend {
    /// As a `--backend` value.
    std::string selector;
    std::string reason;
};

struct Discovery {
    std::vector<Target> targets;
    std::vector<UnusableBackend> unusable;
};

/// Tries each backend, and each device that it names, in a worker of its own. Throws InputError.
Discovery discover(const std::vector<BackendSpec>& specs, bool under_oclgrind, bool sanitized = false);

}  // namespace aclbench
