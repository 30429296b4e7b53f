#pragma once

#include <memory>
#include <string>
#include <vector>

#include "op/catalogue.h"

namespace aclbench {

/// What one `--backend` value names. Making one loads nothing.
struct BackendSpec {
    enum class Kind { cpu, opencl, cuda, adapter, manifest, plugin, python };
    Kind kind = Kind::cpu;
    /// A built-in's or an adapter's name, or a file's path as typed.
    std::string source;
    /// What follows the colon: empty for every device.
    std::string device;

    std::string text() const { return device.empty() ? source : source + ":" + device; }
};

/// Throws InputError for what is neither a known name nor a file.
BackendSpec parse_backend(const std::string& typed);

/// Where an adapter lies if it was built.
std::string adapter_path(const std::string& name);

/// The built-in backends and every adapter, whether it was built or not.
std::vector<BackendSpec> known_backends();

/// A backend that says it is supported, not yet set up. Throws Refusal with the reason why it cannot be used, and
/// InputError for a mistake in a manifest. This runs foreign code, so only workers call it.
std::unique_ptr<Backend> load_backend(const BackendSpec& spec, const Catalogue& catalogue);

/// The indices of the devices that a spec's suffix picks. Throws Refusal if it picks none.
std::vector<int> select_devices(const std::string& selector, const std::vector<DeviceInfo>& devices);

std::string kind_name(DeviceInfo::Kind kind);

}  // namespace aclbench
