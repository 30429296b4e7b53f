// The built-in CPU kernels behind the public header. That proves the header complete, and lets one run time two builds.

#include "aclbench/plugin.h"
#include "backend/builtin/cpu_backend.h"
#include "ops/catalogue.h"

namespace aclbench {
namespace {

Backend& built_in() {
    static const std::unique_ptr<Backend> backend = make_cpu_backend(built_in_catalogue());
    return *backend;
}

TensorDesc to_descriptor(const aclbench_tensor& tensor) {
    TensorDesc desc;
    desc.name = tensor.name;
    desc.role = static_cast<Role>(tensor.role);
    desc.dtype = static_cast<DType>(tensor.dtype);
    desc.shape.assign(tensor.shape, tensor.shape + tensor.rank);
    desc.memory_order.assign(tensor.memory_order, tensor.memory_order + tensor.rank);
    desc.strides.assign(tensor.strides, tensor.strides + tensor.rank);
    desc.offset = tensor.offset;
    desc.span = tensor.span;
    const aclbench_padding& sides = tensor.padding;
    desc.padding = {sides.left, sides.right, sides.top, sides.bottom, sides.offset};
    desc.is_view = tensor.is_view != 0;
    desc.is_scalar = tensor.is_scalar != 0;
    desc.quant = {{tensor.scales, tensor.scales + tensor.scale_count}, tensor.zero_point};
    return desc;
}

Value to_value(const aclbench_param& param) {
    switch (param.kind) {
        case ACLBENCH_PARAM_BOOLEAN:
            return param.integer != 0;
        case ACLBENCH_PARAM_REAL:
            return param.real;
        case ACLBENCH_PARAM_TEXT:
            return param.text;
        default:
            return param.integer;
    }
}

/// A plugin gets parameters and tensors, but some operators' rules read the keys that these came from.
void restore_keys(const Operator& op, Problem& problem) {
    for (const Key& key : op.keys) {
        const TensorDesc* shaped =
            key.name == "shape" ? problem.tensors.data() : problem.find(key.name.substr(0, key.name.rfind("_shape")));
        if (key.kind == KeyKind::shape && shaped != nullptr) {
            problem.keys.set(key.name, shaped->is_scalar ? Dims() : shaped->shape);
        } else if (const Value* value = problem.params.find(parameter_name(key));
                   value != nullptr && key.kind != KeyKind::shapes) {
            problem.keys.set(key.name, *value);
        }
    }
}

Problem to_problem(const aclbench_problem* given) {
    Problem problem;
    problem.op = given->op;
    for (int index = 0; index < given->param_count; ++index) {
        problem.params.set(given->params[index]->name, to_value(*given->params[index]));
    }
    for (int index = 0; index < given->tensor_count; ++index) {
        problem.tensors.push_back(to_descriptor(*given->tensors[index]));
    }
    if (const CatalogueEntry* entry = built_in_catalogue().find(problem.op)) {
        restore_keys(*entry->op, problem);
    }
    problem.set_in_place(given->in_place != 0);
    problem.threads = given->threads;
    problem.padding_is_final = given->padding_is_final != 0;
    return problem;
}

struct Handle {
    Problem problem;
    std::unique_ptr<Kernel> kernel;

    /// One a thread, so that a timed call allocates nothing.
    const TensorPack& pack_of(const aclbench_pack& given) const {
        thread_local TensorPack pack;
        pack.tensors.resize(problem.tensors.size());
        for (size_t index = 0; index < pack.tensors.size(); ++index) {
            pack.tensors[index] = {&problem.tensors[index], given.buffers[index]};
        }
        pack.workspace = given.workspace;
        return pack;
    }
};

void declare(const Requirements& needs, aclbench_config& config) {
    for (size_t index = 0; index < needs.padding.size(); ++index) {
        const Padding& sides = needs.padding[index];
        config.padding[index] = {sides.left, sides.right, sides.top, sides.bottom, sides.offset};
    }
    config.workspace_bytes = needs.workspace_bytes;
    config.alignment = needs.alignment;
    std::copy(needs.grid.extents.begin(), needs.grid.extents.end(), config.grid);
    config.min_cells_per_window = needs.grid.min_cells_per_window;
    config.overread_bytes = needs.liberties.overread_bytes;
    config.error_factor = needs.liberties.error_factor;
    config.padding_write = needs.liberties.padding_write ? 1 : 0;
    config.overlapping_writes = needs.liberties.overlapping_writes ? 1 : 0;
    config.input_padding_write = needs.liberties.input_padding_write ? 1 : 0;
    config.accumulator = static_cast<int32_t>(needs.liberties.accumulator);
}

/// Exceptions stay on this side: two builds need not agree on their types.
template <class Work>
aclbench_status attempt(const Work& work, aclbench_config* config = nullptr) {
    try {
        work();
        return ACLBENCH_OK;
    } catch (const std::exception& error) {
        if (config != nullptr && dynamic_cast<const Refusal*>(&error) != nullptr) {
            config->failure = ACLBENCH_UNSUPPORTED;
        } else if (config != nullptr && dynamic_cast<const OutOfMemory*>(&error) != nullptr) {
            config->failure = ACLBENCH_OUT_OF_MEMORY;
        }
        return aclbench_refuse("%s", error.what());
    }
}

const char* const* implementations(const char* op) {
    static std::vector<std::string> names;
    static std::vector<const char*> pointers;
    names = built_in().implementations(op);
    pointers.clear();
    for (const std::string& name : names) {
        pointers.push_back(name.c_str());
    }
    pointers.push_back(nullptr);
    return pointers.data();
}

aclbench_status validate(const aclbench_problem* problem) {
    return attempt([&] { require(built_in().validate(to_problem(problem), {problem->impl})); });
}

int suits(const aclbench_problem* problem) {
    return built_in().suits(to_problem(problem), problem->impl) ? 1 : 0;
}

aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    const auto work = [&] {
        auto handle = std::make_unique<Handle>();
        handle->problem = to_problem(problem);
        handle->kernel = built_in().configure(handle->problem, {problem->impl});
        declare(handle->kernel->requirements(), *config);
        config->handle = handle.release();
    };
    return attempt(work, config);
}

aclbench_status adopt_final(const aclbench_problem* problem, aclbench_config* config) {
    const auto work = [&] {
        Handle& handle = *static_cast<Handle*>(config->handle);
        handle.problem = to_problem(problem);
        handle.kernel->adopt_final(handle.problem);
        declare(handle.kernel->requirements(), *config);
    };
    return attempt(work, config);
}

aclbench_status prepare(void* opaque, const aclbench_pack* pack) {
    const Handle& handle = *static_cast<Handle*>(opaque);
    return attempt([&] { handle.kernel->prepare(handle.pack_of(*pack)); });
}

aclbench_status run(void* opaque, const aclbench_pack* pack, const aclbench_window* box) {
    const Handle& handle = *static_cast<Handle*>(opaque);
    const Window window{{box->begin[0], box->begin[1], box->begin[2]}, {box->end[0], box->end[1], box->end[2]}};
    return attempt([&] { handle.kernel->run(handle.pack_of(*pack), window, box->thread); });
}

aclbench_plugin make_table() {
    aclbench_plugin table{};
    table.version = ACLBENCH_PLUGIN_VERSION;
    table.size = sizeof table;
    table.name = "cpu-plugin";
    table.checks_descriptors = 1;
    table.library_version = [] { return ACLBENCH_VERSION; };
    table.implementations = implementations;
    table.validate = validate;
    table.suits = suits;
    table.configure = configure;
    table.adopt_final = adopt_final;
    table.prepare = prepare;
    table.run = run;
    table.destroy = [](void* handle) { delete static_cast<Handle*>(handle); };
    return table;
}

}  // namespace
}  // namespace aclbench

const aclbench_plugin* aclbench_get_plugin() {
    static const aclbench_plugin table = aclbench::make_table();
    return &table;
}
