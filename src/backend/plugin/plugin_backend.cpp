#include "backend/plugin/plugin_backend.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "backend/plugin/c_problem.h"
#include "backend/plugin/loaded_libraries.h"
#include "backend/plugin/plugin_call.h"
#include "backend/plugin/plugin_kernel.h"
#include "op/launcher.h"

namespace aclbench {
namespace {

/// Version 1 ended with `destroy`.
constexpr size_t first_table_size = offsetof(aclbench_plugin, destroy) + sizeof(aclbench_plugin::destroy);

/// The plugin's table, with zeros for the fields that are younger than it.
aclbench_plugin read_table(const std::string& path) {
    const std::string suffix = std::filesystem::path(path).extension();
    if (suffix == ".c" || suffix == ".cpp" || suffix == ".cc") {
        throw InputError(fmt::format("--backend {}: build it as a shared library, and give the .so file", path));
    }
    // Never closed: a library's threads and exit handlers may outlive its backend. The path is absolute, or dlopen
    // would search the library path and not this folder.
    void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw Refusal(fmt::format("cannot load the plugin: {}", dlerror()));
    }
    const auto entry = reinterpret_cast<decltype(&aclbench_get_plugin)>(dlsym(library, "aclbench_get_plugin"));
    require(entry != nullptr, "{} is no plugin: it does not export aclbench_get_plugin (see aclbench/plugin.h)", path);
    const aclbench_plugin* given = call_plugin("aclbench_get_plugin", entry);
    require(given != nullptr, "{}: aclbench_get_plugin returned null", path);
    require(given->version != 0, "{} gives no version: set .version = ACLBENCH_PLUGIN_VERSION", path);
    require(given->version <= ACLBENCH_PLUGIN_VERSION,
            "{} was built for version {} of the plugin interface, but this aclbench knows versions up to {}: rebuild "
            "it against this one's header, or use a newer aclbench",
            path, given->version, ACLBENCH_PLUGIN_VERSION);
    require(given->size >= first_table_size, "{} gives its table's size as {}: set .size = sizeof(aclbench_plugin)",
            path, given->size);
    aclbench_plugin table{};
    std::memcpy(&table, given, std::min<size_t>(given->size, sizeof table));
    require(table.name != nullptr && *table.name != '\0', "{} gives no name", path);
    require(table.validate != nullptr && table.run != nullptr, "{} has no `{}` function", path,
            table.run == nullptr ? "run" : "validate");
    require(table.memory >= ACLBENCH_HOST_MEMORY && table.memory <= ACLBENCH_CUDA_BUFFERS,
            "{} gives {} for `memory`; expected ACLBENCH_HOST_MEMORY, ACLBENCH_OPENCL_BUFFERS or ACLBENCH_CUDA_BUFFERS",
            path, table.memory);
    require(table.format == nullptr || (table.capabilities & ACLBENCH_TAKES_FORMATS) != 0,
            "{} has a `format` function, so its `capabilities` need ACLBENCH_TAKES_FORMATS", path);
    return table;
}

Status status_from(aclbench_status status) {
    return status == ACLBENCH_OK ? Status{} : Status::refuse("{}", *status != '\0' ? status : "no reason given");
}

class PluginBackend final : public Backend {
public:
    explicit PluginBackend(const std::string& path) {
        const std::vector<std::string> earlier = loaded_libraries();
        plugin_ = read_table(path);
        makes_sub_buffers_ =
            plugin_.memory == ACLBENCH_OPENCL_BUFFERS && later_library_may_call("clCreateSubBuffer", earlier);
    }
    PluginBackend(const PluginBackend&) = delete;
    PluginBackend& operator=(const PluginBackend&) = delete;
    ~PluginBackend() override {
        if (is_set_up_) {
            perform_cleanup("release", plugin_.release);
        }
    }

    std::string name() const override { return plugin_.name; }
    DeviceApi api() const override {
        return plugin_.memory == ACLBENCH_OPENCL_BUFFERS ? DeviceApi::opencl
               : plugin_.memory == ACLBENCH_CUDA_BUFFERS ? DeviceApi::cuda
                                                         : DeviceApi::host;
    }
    bool checks_descriptors() const override { return plugin_.checks_descriptors != 0; }

    bool has_release() const { return plugin_.release != nullptr; }

    Status supported() const override {
        try {
            return status_from(plugin_.supported != nullptr ? call_plugin("supported", plugin_.supported) : nullptr);
        } catch (const std::exception& error) {
            return Status::refuse("{}", error.what());
        }
    }

    void set_up(Device& device) override {
        const NativeHandles handles = device.native_handles();
        device_.size = sizeof device_;
        device_.name = device.info().name.c_str();
        if (api() == DeviceApi::cuda) {
            device_.cuda_context = handles.context;
            device_.cuda_stream = handles.queue;
            device_.cuda_device = static_cast<int32_t>(reinterpret_cast<intptr_t>(handles.device));
        } else {
            device_.cl_context = handles.context;
            device_.cl_device_id = handles.device;
            device_.cl_command_queue = handles.queue;
        }
        if (makes_sub_buffers_ && device.allow_sub_buffers()) {
            omitted_checks_ = {"the guard band before each buffer, as the plugin may make sub-buffers"};
        }
        perform_step("set_up", plugin_.set_up, &device_);
        is_set_up_ = true;
    }

    std::string library_version() const override {
        const char* version =
            plugin_.library_version != nullptr ? call_plugin("library_version", plugin_.library_version) : nullptr;
        return version != nullptr ? version : "";
    }

    std::vector<std::string> implementations(const std::string& op) const override {
        if (plugin_.implementations == nullptr) {
            return {"default"};
        }
        std::vector<std::string> names;
        const char* const* name = call_plugin("implementations", plugin_.implementations, op.c_str());
        for (; name != nullptr && *name != nullptr; ++name) {
            names.emplace_back(*name);
        }
        return names;
    }

    OptIns opt_ins(const std::string& /*op*/) const override {
        const auto has = [&](uint64_t flag) { return (plugin_.capabilities & flag) != 0; };
        OptIns taken{.mixed_types = has(ACLBENCH_TAKES_MIXED_TYPES),
                     .formats = has(ACLBENCH_TAKES_FORMATS),
                     .empty_tensors = has(ACLBENCH_TAKES_EMPTY_TENSORS),
                     .all_additions = has(ACLBENCH_TAKES_ADDITIONS)};
        std::ranges::copy_if(all_dtypes(), std::back_inserter(taken.types), [&](DType dtype) {
            return needs_opt_in(dtype) && has(ACLBENCH_TAKES_TYPE(static_cast<int>(dtype)));
        });
        return taken;
    }

    Value own_formats(const Problem& problem) const override {
        Value formats = Value::mapping();
        if (plugin_.format == nullptr) {
            return formats;
        }
        const CProblem asked(problem, {});
        for (size_t index = 0; index < problem.tensors.size(); ++index) {
            const char* tag = problem.tensors[index].has_format
                                  ? nullptr
                                  : call_plugin("format", plugin_.format, asked.get(), asked.get()->tensors[index]);
            if (tag == nullptr) {
                continue;
            }
            if (const Status status = verdict_of([&] { Format::parse(tag); }); !status.ok()) {
                throw std::runtime_error(fmt::format("the plugin asks for the format '{}': {}", tag, status.reason()));
            }
            formats.set(problem.tensors[index].name, tag);
        }
        return formats;
    }

    Status validate(const Problem& problem, const Variant& variant) const override {
        return verdict_of(
            [&] { require(status_from(call_plugin("validate", plugin_.validate, CProblem(problem, variant).get()))); });
    }

    bool suits(const Problem& problem, const std::string& impl) const override {
        return plugin_.suits == nullptr || call_plugin("suits", plugin_.suits, CProblem(problem, {impl}).get()) != 0;
    }

    std::vector<Tunable> tunables(const Problem& problem, const std::string& impl) const override {
        std::vector<Tunable> found;
        if (plugin_.tunables != nullptr) {
            const CProblem asked(problem, {impl});
            const aclbench_tunable* next = call_plugin("tunables", plugin_.tunables, asked.get());
            for (; next != nullptr && next->name != nullptr; ++next) {
                if (next->value_count > 0) {
                    found.push_back({next->name, {next->values, next->values + next->value_count}});
                }
            }
        }
        return found;
    }

    std::unique_ptr<Kernel> configure(const Problem& problem, const Variant& variant) override {
        require(validate(problem, variant));
        return configure_plugin(plugin_, problem, variant, omitted_checks_);
    }

private:
    aclbench_plugin plugin_{};
    bool makes_sub_buffers_ = false;
    std::vector<std::string> omitted_checks_;
    aclbench_device device_{};
    bool is_set_up_ = false;
};

}  // namespace

std::unique_ptr<Backend> load_plugin(const std::string& path) {
    return std::make_unique<PluginBackend>(path);
}

bool has_release_step(const Backend& backend) {
    const auto* plugin = dynamic_cast<const PluginBackend*>(&backend);
    return plugin != nullptr && plugin->has_release();
}

}  // namespace aclbench
