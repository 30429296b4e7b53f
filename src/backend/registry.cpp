#include "backend/registry.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "backend/builtin/cpu_backend.h"
#include "backend/builtin/opencl_backend.h"
#include "backend/manifest/manifest_backend.h"
#include "backend/plugin/plugin_backend.h"
#include "backend/python/python_backend.h"
#include "base/installation.h"
#include "base/spelling.h"
#include "base/text.h"
#include "device/devices.h"
#include "op/launcher.h"

namespace aclbench {
namespace {

struct Adapter {
    std::string_view name;
    std::string_view remedy;
};

constexpr std::array<Adapter, 4> adapters{{
    {"onednn", "install libdnnl-dev"},
    {"xnnpack", "install libxnnpack-dev and libpthreadpool-dev"},
    {"clblast", "install libclblast-dev"},
    {"acl", "on arm64, install libarm-compute-dev"},
}};

bool is_file(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

std::optional<BackendSpec> recognise(const std::string& source, const std::string& device) {
    const std::string name = lowercase(source);
    for (BackendSpec& known : known_backends()) {
        if (known.source == name) {
            known.device = device;
            return known;
        }
    }
    const bool is_python = (name.ends_with(".py") || name.ends_with(".json")) && is_file(source);
    if (is_python || name == torch_backend_name) {
        // PyTorch's spellings of a device, `cuda` and `cuda:1`, become `gpu` and `1`.
        const std::string word = lowercase(device);
        return BackendSpec{BackendSpec::Kind::python, is_python ? source : name,
                           word == "cuda"              ? "gpu"
                           : word.starts_with("cuda:") ? word.substr(word.find(':') + 1)
                                                       : word};
    }
    if (is_file(source)) {
        const bool manifest = name.ends_with(".yaml") || name.ends_with(".yml");
        if (name.ends_with(".cl") || name.ends_with(".cu")) {
            throw InputError(fmt::format("--backend {}: give the kernel's manifest; `aclbench new {}` writes one",
                                         source, name.ends_with(".cl") ? "opencl" : "cuda"));
        }
        return BackendSpec{manifest ? BackendSpec::Kind::manifest : BackendSpec::Kind::plugin, source, device};
    }
    if (name.find('/') == std::string::npos && is_file(adapter_path(name))) {
        return BackendSpec{BackendSpec::Kind::adapter, name, device};
    }
    return std::nullopt;
}

std::unique_ptr<Backend> load_adapter(const std::string& name) {
    // The build leaves a note where it found the library, but could not use it.
    std::string unfit;
    std::getline(std::ifstream(std::filesystem::path(adapter_path(name)).replace_extension(".txt")), unfit);
    require(unfit.empty() || is_file(adapter_path(name)), "its adapter was not built: {}", unfit);
    for (const Adapter& adapter : adapters) {
        require(adapter.name != name || is_file(adapter_path(name)),
                "its adapter was not built: {} if it is missing, then build again", adapter.remedy);
    }
    return load_plugin(adapter_path(name));
}

/// It has no kernels, and serves `aclbench backends` to tell whether others' can run.
class CudaPresence final : public Backend {
public:
    std::string name() const override { return "cuda"; }
    DeviceApi api() const override { return DeviceApi::cuda; }
    void set_up(Device& device) override { device.launcher()->can_build({}); }
    std::vector<std::string> implementations(const std::string& /*op*/) const override { return {}; }
    Status validate(const Problem& /*problem*/, const Variant& /*variant*/) const override {
        return Status::refuse("aclbench has no CUDA kernels of its own");
    }
    std::unique_ptr<Kernel> configure(const Problem& problem, const Variant& variant) override {
        throw Refusal(validate(problem, variant).reason());
    }
};

std::unique_ptr<Backend> construct(const BackendSpec& spec, const Catalogue& catalogue) {
    switch (spec.kind) {
        case BackendSpec::Kind::cpu:
            return make_cpu_backend(catalogue);
        case BackendSpec::Kind::opencl:
            return make_opencl_backend(catalogue);
        case BackendSpec::Kind::cuda:
            return std::make_unique<CudaPresence>();
        case BackendSpec::Kind::adapter:
            return load_adapter(spec.source);
        case BackendSpec::Kind::manifest:
            return load_manifest(spec.source, catalogue);
        case BackendSpec::Kind::python:
            return load_python_backend(spec.source, spec.device, catalogue);
        default:
            return load_plugin(spec.source);
    }
}

/// What to write in place of a word that is no backend.
std::string backend_advice(const std::string& typed) {
    if (lowercase(typed) == "gpu") {
        return "did you mean 'opencl:gpu'?";
    }
    if (typed.find(',') != std::string::npos) {
        return "give --backend once for each";
    }
    std::vector<std::string> names;
    for (const BackendSpec& known : known_backends()) {
        names.push_back(known.source);
    }
    return suggestion(typed, names);
}

}  // namespace

std::string adapter_path(const std::string& name) {
    return module_folder() + "/libaclbench-" + name + ".so";
}

std::vector<BackendSpec> known_backends() {
    std::vector<BackendSpec> known{{BackendSpec::Kind::cpu, "cpu", {}},
                                   {BackendSpec::Kind::opencl, "opencl", {}},
                                   {BackendSpec::Kind::cuda, "cuda", {}}};
    for (const Adapter& adapter : adapters) {
        known.push_back({BackendSpec::Kind::adapter, std::string(adapter.name), {}});
    }
    return known;
}

BackendSpec parse_backend(const std::string& typed) {
    // Both a path and a device's name may hold a colon, so each is tried as the divider.
    if (const auto whole = recognise(typed, {})) {
        return *whole;
    }
    for (size_t colon = typed.find(':'); colon != std::string::npos; colon = typed.find(':', colon + 1)) {
        if (const auto spec = recognise(typed.substr(0, colon), typed.substr(colon + 1))) {
            return *spec;
        }
    }
    const std::string source = typed.substr(0, typed.find(':'));
    if (std::error_code ignored; std::filesystem::is_directory(source, ignored)) {
        throw InputError(fmt::format(
            "{} is a folder; name the manifest or plugin file, or for a stored run use `aclbench compare`", source));
    }
    if (source.find_first_of("./") != std::string::npos) {
        throw InputError(fmt::format("--backend {}: there is no such manifest or plugin file{}", typed,
                                     advice_on_missing_file(source)));
    }
    throw InputError(fmt::format("--backend {}: neither a backend nor a manifest or plugin file; {}", typed,
                                 backend_advice(source)));
}

std::unique_ptr<Backend> load_backend(const BackendSpec& spec, const Catalogue& catalogue) {
    std::unique_ptr<Backend> backend = construct(spec, catalogue);
    require(backend->supported());
    if (!spec.device.empty() && backend->api() == DeviceApi::host && spec.kind != BackendSpec::Kind::python) {
        throw InputError(
            fmt::format("--backend {}: {} runs on the host, so it takes no device", spec.text(), backend->name()));
    }
    return backend;
}

std::vector<int> select_devices(const std::string& selector, const std::vector<DeviceInfo>& devices) {
    const std::string wanted = lowercase(selector);
    // A longer number is part of a name, as in `opencl:4090`.
    const bool by_index =
        !wanted.empty() && wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos;
    const bool by_kind = wanted == "cpu" || wanted == "gpu";
    std::vector<int> picked;
    std::vector<std::string> listed;
    for (int index = 0; index < std::ssize(devices); ++index) {
        const DeviceInfo& device = devices[index];
        listed.push_back(fmt::format("{}: {} ({})", index, device.name, kind_name(device.kind)));
        if (by_index  ? index == std::stoi(wanted)
            : by_kind ? wanted == kind_name(device.kind)
                      : lowercase(device.name).find(wanted) != std::string::npos) {
            picked.push_back(index);
        }
    }
    require(!picked.empty(), "no {} device matches '{}'; the devices are {}", api_name(devices.at(0).api), selector,
            join(listed));
    return picked;
}

std::string kind_name(DeviceInfo::Kind kind) {
    return kind == DeviceInfo::Kind::cpu ? "cpu" : kind == DeviceInfo::Kind::gpu ? "gpu" : "other";
}

}  // namespace aclbench
