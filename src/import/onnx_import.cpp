// Walks a model in order, carrying shapes from its inputs to every node.

#include <dlfcn.h>

#include <charconv>
#include <filesystem>
#include <fstream>

#include "base/installation.h"
#include "base/text.h"
#include "import/imported_sweep.h"
#include "import/onnx_step.h"
#include "import/onnx_types.h"

namespace aclbench {
namespace {

using Symbols = std::map<std::string, int64_t>;

std::unique_ptr<OnnxModel> read_onnx(const std::string& path) {
    const std::string module = module_folder() + "/onnx-reader.so";
    if (!std::filesystem::exists(module)) {
        throw InputError("this build cannot read ONNX: install libonnx-dev and libprotobuf-dev, then build again");
    }
    void* library = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = library != nullptr ? dlsym(library, "aclbench_onnx_module") : nullptr;
    if (entry == nullptr) {
        throw InputError(fmt::format("the ONNX reader cannot be loaded: {}", dlerror()));
    }
    return reinterpret_cast<decltype(&aclbench_onnx_module)>(entry)()->read(path);
}

Symbols parse_dimensions(const std::vector<std::string>& assignments) {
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

/// Names each open extent of the inputs, and gives it a value. Only a batch size is safe to assume.
void bind_inputs(std::vector<OnnxDeclaration>& inputs, Symbols& symbols, const std::string& path,
                 ImportedSweep& sweep) {
    std::vector<std::string> names;
    std::vector<std::string> needed;
    for (OnnxDeclaration& input : inputs) {
        for (size_t axis = 0; input.extents && axis < input.extents->size(); ++axis) {
            Value& extent = (*input.extents)[axis];
            if (extent.is(Value::Kind::integer)) {
                continue;
            }
            extent = extent.is(Value::Kind::text) ? extent : fmt::format("{}.{}", input.name, axis);
            for (std::vector<std::string>* list : {&names, axis > 0 ? &needed : &names}) {
                if (std::count(list->begin(), list->end(), extent.text()) == 0) {
                    list->push_back(extent.text());
                }
            }
        }
    }
    for (const auto& [name, extent] : symbols) {
        if (std::count(names.begin(), names.end(), name) == 0) {
            throw InputError(fmt::format("{}: no input has the dimension '{}'; {}", path, name,
                                         names.empty() ? "their shapes are fixed, but run and list take --set batch=N"
                                                       : suggestion(name, names)));
        }
    }
    std::erase_if(needed, [&](const std::string& name) { return symbols.contains(name); });
    if (!needed.empty()) {
        std::transform(needed.begin(), needed.end(), needed.begin(),
                       [](const std::string& name) { return "--dim " + shell_quote(name + "=N"); });
        throw InputError(fmt::format("{}: its inputs have symbolic dimensions; give {}", path, join(needed, " ")));
    }
    for (const std::string& name : names) {
        const bool assumed = symbols.emplace(name, 1).second;
        sweep.remark(fmt::format("The dimension {} is {}{}", name, symbols.at(name),
                                 assumed ? "; --dim " + shell_quote(name + "=N") + " changes it" : ""));
    }
}

/// The library divides by strides unchecked, finds an automatic border by counting through the extent, and trusts the
/// rank of a window's second tensor. Version 1.12 also gets STFT wrong.
bool is_safe_to_infer(const OnnxStep& step) {
    for (size_t input = 0; input < step.inputs.size(); ++input) {
        if (step.has_input(input) && !step.inputs[input].shape) {
            return false;
        }
    }
    const auto all_within = [](const Dims& numbers, int64_t low, int64_t high) {
        return std::all_of(numbers.begin(), numbers.end(), [&](int64_t one) { return one >= low && one <= high; });
    };
    const std::string& type = step.node.type;
    const bool pairs_ranks = type.find("Conv") != std::string::npos || type == "MaxUnpool";
    return type != "STFT" && all_within(step.integers("strides", {}), 1, INT32_MAX) &&
           (!step.node.attributes.has("auto_pad") || all_within(step.shape(0), 0, INT32_MAX)) &&
           (!pairs_ranks || step.shape(0).size() == step.shape(type == "QLinearConv" ? 3 : 1).size());
}

class ModelWalk {
public:
    ModelWalk(const OnnxModel& model, const Symbols& symbols, ImportedSweep& sweep)
        : model_(model), sweep_(sweep), tensors_(model.constants) {
        for (const OnnxDeclaration& input : model.inputs) {
            tensors_[input.name] = {input.type, shape_of(input, symbols), {}, false, "the input " + input.name};
        }
        for (const OnnxDeclaration& inner : model.declared) {
            declared_[inner.name] = {inner.type, shape_of(inner, symbols)};
        }
    }

    void visit(size_t index) {
        const OnnxNode& node = model_.nodes[index];
        OnnxStep step{node, model_.opset, {}};
        std::string lost_at = node.type;
        bool constant = !node.inputs.empty() && !node.has_subgraph;
        for (const std::string& name : node.inputs) {
            const auto known = tensors_.find(name);
            const OnnxTensor& input = step.inputs.emplace_back(
                known != tensors_.end() ? known->second : OnnxTensor{.lost_at = "a tensor that no earlier node makes"});
            if (!name.empty()) {
                constant = constant && (input.constant || node.type == "Shape" || node.type == "Size");
                lost_at = input.shape ? lost_at : input.lost_at;
            }
        }
        std::vector<OnnxTensor> outputs;
        // A node that breaks its operator's rules has no inferred outputs; add_cases gives the reason.
        static_cast<void>(verdict_of([&] {
            outputs = newer_output_shapes(step);
            outputs = outputs.empty() && is_safe_to_infer(step) ? model_.infer(index, step.inputs) : outputs;
        }));
        outputs.resize(std::max<size_t>(node.outputs.size(), 1));
        if (constant) {
            sweep_.leave_out(node.type, "it computes weights or shapes ahead of a run");
            outputs[0].values = fold_values(step, outputs[0]);
        } else if (const Status added = verdict_of([&] { add_cases(step, outputs[0]); }); !added.ok()) {
            sweep_.leave_out(node.type, added.reason());
        }
        for (size_t output = 0; output < node.outputs.size(); ++output) {
            const std::string& name = node.outputs[output];
            OnnxTensor& tensor = tensors_[name] = outputs[output].shape ? outputs[output] : declared_[name];
            tensor.constant = constant;
            tensor.lost_at = lost_at;
        }
    }

private:
    void add_cases(const OnnxStep& step, OnnxTensor& output) {
        const OnnxNode& node = step.node;
        const std::string& name = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
        Dims shape = sweep_.add(node.type, name, cases_of_node(step));
        // Older libraries know no dilated average, and count a last window that starts in the border.
        if (node.type.ends_with("Pool")) {
            shape.erase(shape.begin() + 2, shape.end() - (std::ssize(step.shape(0)) - 2));
            output = {step.input(0).type, shape};
        }
    }

    const OnnxModel& model_;
    ImportedSweep& sweep_;
    std::map<std::string, OnnxTensor> tensors_;
    std::map<std::string, OnnxTensor> declared_;
};

}  // namespace

ImportedSweep import_onnx(const std::string& path, const std::vector<std::string>& dimensions,
                          const Catalogue& catalogue) {
    Symbols symbols = parse_dimensions(dimensions);
    const std::unique_ptr<OnnxModel> model = read_onnx(path);
    ImportedSweep sweep(catalogue, "node");
    bind_inputs(model->inputs, symbols, path, sweep);
    ModelWalk walk(*model, symbols, sweep);
    for (size_t node = 0; node < model->nodes.size(); ++node) {
        walk.visit(node);
    }
    return sweep;
}

bool looks_like_onnx(const std::string& path) {
    constexpr int ir_version_tag = 8;
    std::error_code ignored;
    return lowercase(path).ends_with(".onnx") ||
           (std::filesystem::is_regular_file(path, ignored) && std::ifstream(path).peek() == ir_version_tag);
}

}  // namespace aclbench
