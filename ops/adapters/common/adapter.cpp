#include "common/adapter.h"

#include <new>

namespace adapter {
namespace {

void* opencl_queue = nullptr;

struct Handle {
    KernelPointer kernel;
    /// Kept, so that a run allocates nothing.
    Pack pack;

    const Pack& adopt(const aclbench_pack& given) {
        pack.buffers.assign(given.buffers, given.buffers + given.problem->tensor_count);
        pack.workspace = given.workspace;
        return pack;
    }
};

std::vector<Block> blocks_of(const aclbench_tensor& tensor) {
    std::vector<Block> blocks(tensor.block_count);
    for (int index = 0; index < tensor.block_count; ++index) {
        blocks[index] = {tensor.block_axes[index], tensor.block_sizes[index]};
    }
    return blocks;
}

Tensor copy_of(const aclbench_tensor& tensor, int index) {
    return {.name = tensor.name,
            .index = index,
            .is_constant = tensor.role == ACLBENCH_CONSTANT,
            .dtype = tensor.dtype,
            .item_bytes = tensor.item_size,
            .shape = Dims(tensor.shape, tensor.shape + tensor.rank),
            .strides = Dims(tensor.strides, tensor.strides + tensor.rank),
            .offset = tensor.offset,
            .span = tensor.span,
            .padding = {tensor.padding.left, tensor.padding.right, tensor.padding.top, tensor.padding.bottom},
            .is_view = tensor.is_view != 0,
            .has_format = *tensor.format != '\0',
            .blocks = blocks_of(tensor),
            .scales = std::vector(tensor.scales, tensor.scales + tensor.scale_count),
            .zero_point = tensor.zero_point};
}

Problem copy_of(const aclbench_problem& given) {
    Problem problem;
    problem.op = given.op;
    for (int index = 0; index < given.param_count; ++index) {
        const aclbench_param& param = *given.params[index];
        problem.params[param.name] = {param.integer, param.real, param.text};
    }
    for (int index = 0; index < given.tensor_count; ++index) {
        problem.tensors.push_back(copy_of(*given.tensors[index], index));
    }
    problem.in_place = given.in_place != 0;
    problem.threads = given.threads;
    problem.padding_is_final = given.padding_is_final != 0;
    problem.queue = opencl_queue;
    return problem;
}

const Implementation& implementation_of(const aclbench_problem& problem) {
    for (const Implementation& implementation : library().implementations) {
        if (aclbench_is_op(&problem, implementation.op) != 0 && std::string(implementation.name) == problem.impl) {
            return implementation;
        }
    }
    throw Unsupported("there is no such implementation");
}

/// No exception may cross the C interface.
template <typename Action>
aclbench_status status_of(const Action& action, aclbench_config* config = nullptr) {
    try {
        action();
        return ACLBENCH_OK;
    } catch (const std::exception& error) {
        if (config != nullptr && dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
            config->failure = ACLBENCH_OUT_OF_MEMORY;
        } else if (config != nullptr && dynamic_cast<const Unsupported*>(&error) != nullptr) {
            config->failure = ACLBENCH_UNSUPPORTED;
        }
        return aclbench_refuse("%s", error.what());
    }
}

KernelPointer configured(const aclbench_problem& problem, aclbench_config& config) {
    KernelPointer kernel = implementation_of(problem).make(copy_of(problem));
    kernel->configure();
    const Needs& needs = kernel->needs;
    config.workspace_bytes = needs.workspace_bytes;
    config.overread_bytes = needs.overread_bytes;
    config.error_factor = needs.error_factor;
    config.padding_write = needs.padding_write ? 1 : 0;
    config.input_padding_write = needs.input_padding_write ? 1 : 0;
    config.zero_tail_lanes = needs.zero_tail_lanes ? 1 : 0;
    config.accumulator = needs.accumulator;
    return kernel;
}

aclbench_status supported() {
    return library().initialize == nullptr ? ACLBENCH_OK : status_of(library().initialize);
}

aclbench_status set_up(const aclbench_device* device) {
    opencl_queue = device->cl_command_queue;
    return ACLBENCH_OK;
}

const char* library_version() {
    return library().version.c_str();
}

const char* const* implementations(const char* op) {
    static std::vector<const char*> names;
    names.clear();
    for (const Implementation& implementation : library().implementations) {
        if (std::string(implementation.op) == op) {
            names.push_back(implementation.name);
        }
    }
    names.push_back(nullptr);
    return names.data();
}

aclbench_status validate(const aclbench_problem* problem) {
    return status_of([&] { implementation_of(*problem).make(copy_of(*problem))->validate(); });
}

int suits(const aclbench_problem* problem) {
    const auto rule = implementation_of(*problem).suits;
    return rule == nullptr || rule(copy_of(*problem)) ? 1 : 0;
}

aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    return status_of(
        [&] {
            KernelPointer kernel = configured(*problem, *config);
            aclbench_padding* wanted = config->padding;
            for (const Padding& sides : kernel->needs.padding) {
                *wanted++ = {sides.left, sides.right, sides.top, sides.bottom, 0};
            }
            config->handle = new Handle{std::move(kernel), {}};
        },
        config);
}

aclbench_status adopt_final(const aclbench_problem* problem, aclbench_config* config) {
    KernelPointer& kernel = static_cast<Handle*>(config->handle)->kernel;
    return status_of(
        [&] {
            if (!kernel->adopt(copy_of(*problem))) {
                kernel = configured(*problem, *config);
            }
        },
        config);
}

aclbench_status prepare(void* opaque, const aclbench_pack* pack) {
    auto& handle = *static_cast<Handle*>(opaque);
    return status_of([&] { handle.kernel->prepare(handle.adopt(*pack)); });
}

/// The grid has one cell, because each library splits the work between threads of its own.
aclbench_status run(void* opaque, const aclbench_pack* pack, const aclbench_window* /*window*/) {
    auto& handle = *static_cast<Handle*>(opaque);
    return status_of([&] { handle.kernel->run(handle.adopt(*pack)); });
}

void destroy(void* handle) {
    delete static_cast<Handle*>(handle);
}

aclbench_plugin make_plugin() {
    aclbench_plugin plugin{};
    plugin.version = ACLBENCH_PLUGIN_VERSION;
    plugin.size = sizeof plugin;
    plugin.name = library().name.c_str();
    plugin.memory = library().uses_opencl ? ACLBENCH_OPENCL_BUFFERS : ACLBENCH_HOST_MEMORY;
    plugin.supported = supported;
    plugin.set_up = set_up;
    plugin.library_version = library_version;
    plugin.implementations = implementations;
    plugin.validate = validate;
    plugin.suits = suits;
    plugin.configure = configure;
    plugin.adopt_final = adopt_final;
    plugin.prepare = prepare;
    plugin.run = run;
    plugin.destroy = destroy;
    plugin.capabilities = library().capabilities;
    return plugin;
}

}  // namespace
}  // namespace adapter

const aclbench_plugin* aclbench_get_plugin() {
    static const aclbench_plugin plugin = adapter::make_plugin();
    return &plugin;
}
