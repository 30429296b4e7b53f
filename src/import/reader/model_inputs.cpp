#include "import/reader/model_inputs.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.h"
#include "import/onnx/element_types.h"
#include "import/reader/stored_tensor.h"
#include "tensor/npy.h"

namespace aclbench {
namespace {

bool is_onnx_tensor_file(const std::string& path) {
    return lowercase(path).ends_with(".pb");
}

template <class Read>
auto naming_file(const std::string& path, const Read& read) {
    try {
        return read();
    } catch (const Refusal& refusal) {
        throw InputError(fmt::format("{}: {}", path, refusal.what()));
    }
}

Dims shape_in_file(const ModelInput& input) {
    return is_onnx_tensor_file(input.file)
               ? naming_file(input.file, [&] { return onnx_reader().read_tensor(input.file).shape; })
               : npy_shape(input.file, required_dtype(input.declared.type));
}

Symbols parse_symbols(const std::vector<std::string>& assignments) {
    Symbols symbols;
    for (const std::string& assignment : assignments) {
        const size_t equals = assignment.rfind('=');
        const char* end = assignment.data() + assignment.size();
        int64_t extent = -1;
        if (equals == std::string::npos || std::from_chars(&assignment[equals + 1], end, extent).ptr != end ||
            extent < 0) {
            throw InputError(fmt::format("--dim takes NAME=N, such as batch=8, but this is '{}'", assignment));
        }
        symbols[assignment.substr(0, equals)] = extent;
    }
    return symbols;
}

std::vector<ModelInput> inputs_with_files(const FileGraph& graph, const std::vector<NamedFile>& files) {
    std::set<std::string> initialized;
    for (const auto& stored : graph.initializers) {
        initialized.insert(stored->name);
    }
    std::vector<std::string> names;
    for (const FileDeclaration& declared : graph.inputs) {
        if (!initialized.contains(declared.name)) {
            names.push_back(declared.name);
        }
    }
    std::map<std::string, std::string> paths;
    for (size_t index = 0; index < files.size(); ++index) {
        const NamedFile& file = files[index];
        require(!file.name.empty() || index < names.size(), "it has {}, so there is none for {}",
                plural(std::ssize(names), "input"), file.path);
        const std::string& name = file.name.empty() ? names[index] : file.name;
        if (std::ranges::count(graph.inputs, name, &FileDeclaration::name) == 0) {
            throw Refusal(
                fmt::format("it has no input '{}'{}", name, names.empty() ? "" : "; " + suggestion(name, names)));
        }
        require(paths.emplace(name, file.path).second, "its input '{}' is given twice", name);
    }
    std::vector<ModelInput> inputs;
    for (const FileDeclaration& declared : graph.inputs) {
        if (paths.contains(declared.name) || !initialized.contains(declared.name)) {
            inputs.push_back({declared, {}, paths[declared.name]});
        }
    }
    return inputs;
}

/// An input's `.npy` file sets the symbolic dimensions that `--dim` has not set.
void take_shape_from_file(ModelInput& input, Symbols& symbols) {
    const Dims shape = shape_in_file(input);
    const Value::List extents = input.declared.extents.value_or(Value(shape).list());
    std::vector<std::string> wanted;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis].is(Value::Kind::integer)) {
            wanted.push_back(std::to_string(extents[axis].integer()));
        } else if (const std::string& name = extents[axis].text(); extents.size() == shape.size()) {
            wanted.push_back(fmt::format("{}={}", name, symbols.emplace(name, shape[axis]).first->second));
        } else {
            wanted.push_back(name);
        }
    }
    input.declared.extents = extents;
    if (declared_shape(input.declared, symbols) != shape) {
        throw InputError(fmt::format("{}: it has shape [{}], but the input {} has shape [{}]", input.file, join(shape),
                                     input.declared.name, join(wanted)));
    }
}

}  // namespace

std::optional<Dims> declared_shape(const FileDeclaration& declared, const Symbols& symbols) {
    if (!declared.extents) {
        return std::nullopt;
    }
    Dims shape;
    for (const Value& extent : *declared.extents) {
        if (extent.is(Value::Kind::integer)) {
            shape.push_back(extent.integer());
        } else if (extent.is(Value::Kind::text) && symbols.contains(extent.text())) {
            shape.push_back(symbols.at(extent.text()));
        } else {
            return std::nullopt;
        }
    }
    return shape;
}

ModelInputs bind_model_inputs(const FileGraph& graph, const ModelRequest& request) {
    ModelInputs bound{inputs_with_files(graph, request.inputs), parse_symbols(request.dimensions), {}};
    std::vector<std::string> names;
    // Only a batch size is safe to assume.
    std::set<std::string> needed;
    for (ModelInput& input : bound.inputs) {
        std::optional<Value::List>& extents = input.declared.extents;
        for (size_t axis = 0; extents && axis < extents->size(); ++axis) {
            Value& extent = (*extents)[axis];
            if (extent.is(Value::Kind::integer)) {
                continue;
            }
            extent = extent.is(Value::Kind::text) ? extent : fmt::format("{}.{}", input.declared.name, axis);
            if (std::ranges::count(names, extent.text()) == 0) {
                names.push_back(extent.text());
            }
            if (axis > 0) {
                needed.insert(extent.text());
            }
        }
    }
    for (const auto& [name, extent] : bound.symbols) {
        if (std::ranges::count(names, name) == 0) {
            throw Refusal(fmt::format("no input has the dimension '{}'; {}", name,
                                      names.empty() ? "their shapes are fixed, but run and list take --set batch=N"
                                                    : suggestion(name, names)));
        }
    }
    for (ModelInput& input : bound.inputs) {
        if (!input.file.empty() && dtype_from_onnx(input.declared.type)) {
            take_shape_from_file(input, bound.symbols);
        }
    }
    std::vector<std::string> options;
    for (const std::string& name : names) {
        const std::string option = "--dim " + shell_quote(name + "=N");
        const bool assumed = bound.symbols.emplace(name, 1).second;
        if (assumed && needed.contains(name)) {
            options.push_back(option);
        }
        bound.remarks.push_back(fmt::format("The dimension {} is {}{}", name, bound.symbols.at(name),
                                            assumed ? "; " + option + " changes it" : ""));
    }
    require(options.empty(), "its inputs have symbolic dimensions; give {}", join(options, " "));
    for (ModelInput& input : bound.inputs) {
        input.shape = declared_shape(input.declared, bound.symbols);
    }
    return bound;
}

Items read_tensor_file(const std::string& path, const GraphTensor& tensor) {
    if (!is_onnx_tensor_file(path)) {
        // A file may have more axes than a descriptor does.
        TensorDesc desc = tensor.desc();
        desc.shape = tensor.shape.empty() ? desc.shape : tensor.shape;
        return read_npy(path, desc);
    }
    return naming_file(path, [&] {
        const auto stored = std::make_shared<const FileTensor>(onnx_reader().read_tensor(path));
        require(stored->shape == tensor.shape, "it has shape [{}], but {} has shape [{}]", join(stored->shape),
                tensor.name, join(tensor.shape));
        require(dtype_from_onnx(stored->type) == tensor.dtype, "it holds {}, but {} is {}",
                onnx_type_name(stored->type), tensor.name, dtype_name(tensor.dtype));
        return loader_of(stored, path)();
    });
}

}  // namespace aclbench
