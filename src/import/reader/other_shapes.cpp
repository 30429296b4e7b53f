#include "import/reader/other_shapes.h"

#include <algorithm>

#include "import/onnx/element_types.h"
#include "import/reader/model_inputs.h"

namespace aclbench {
namespace {

/// The library divides by strides unchecked, finds an automatic border by counting through the extent, and trusts the
/// rank of a window's second tensor. Version 1.12 also gets STFT wrong.
void require_safe_to_infer(const Step& step) {
    const auto all_within = [](const Dims& numbers, int64_t low) {
        return std::ranges::all_of(numbers, [&](int64_t one) { return one >= low && one <= INT32_MAX; });
    };
    const std::string& type = step.type();
    const bool pairs_ranks = type.find("Conv") != std::string::npos || type == "MaxUnpool";
    require(type != "STFT" && all_within(step.integers("strides", {}), 1) &&
                (!step.has("auto_pad") || all_within(step.shape(0), 0)) &&
                (!pairs_ranks || step.rank(0) == step.rank(type == "QLinearConv" ? 3 : 1)),
            "the library cannot take it");
}

/// With its items, if it is a constant that is small enough to be a shape or a list of axes.
FileTensor described_input(const Step& step, size_t index) {
    constexpr int64_t most_elements = 256;
    FileTensor tensor;
    if (step.has_input(index)) {
        tensor.type = onnx_type_of(step.dtype(index));
        tensor.shape = step.shape(index);
        if (step.count(index) <= most_elements && verdict_of([&] { step.input_numbers(index); }).ok()) {
            const SharedItems items = step.graph().evaluate(step.input(index));
            tensor.bytes.assign(reinterpret_cast<const char*>(items->data()), items->size());
        }
    }
    return tensor;
}

std::optional<ShapedType> shaped_type(const FileDeclaration& declared, const Symbols& symbols) {
    const std::optional<DType> dtype = dtype_from_onnx(declared.type);
    const std::optional<Dims> shape = declared_shape(declared, symbols);
    return dtype && shape ? std::optional(ShapedType{*dtype, *shape}) : std::nullopt;
}

}  // namespace

OtherShapes::OtherShapes(const FileGraph& graph, const Symbols& symbols) {
    // Inputs are often made symbolic after the export. The inner shapes then still show the exporter's batch of 1.
    const bool needs_symbol = std::ranges::any_of(symbols, [](const auto& symbol) { return symbol.second != 1; });
    for (const auto* declarations : {&graph.outputs, &graph.described}) {
        for (const FileDeclaration& declared : *declarations) {
            const std::optional<ShapedType> type = shaped_type(declared, symbols);
            if (type && !(needs_symbol && declared_shape(declared, {}))) {
                declared_.emplace(declared.name, *type);
            }
        }
    }
}

std::vector<ShapedType> OtherShapes::inferred(Graph& graph, const FileNode& node, const OnnxCall& call) {
    const Step step(graph, call);
    std::vector<FileTensor> inputs;
    const Status described = verdict_of([&] {
        require_safe_to_infer(step);
        for (size_t index = 0; index < step.input_count(); ++index) {
            inputs.push_back(described_input(step, index));
        }
    });
    if (!described.ok()) {
        return {};
    }
    std::vector<ShapedType> outputs;
    for (const FileDeclaration& output : onnx_reader().infer_outputs(node, call.opset, inputs)) {
        const std::optional<ShapedType> type = shaped_type(output, {});
        if (!type) {
            break;
        }
        outputs.push_back(*type);
    }
    return outputs;
}

std::optional<ShapedType> OtherShapes::declared(const std::string& name) const {
    const auto found = declared_.find(name);
    return found != declared_.end() ? std::optional(found->second) : std::nullopt;
}

void OtherShapes::compare(const std::string& name, const Dims& shape) {
    if (const std::optional<ShapedType> type = declared(name); type && type->shape != shape) {
        declared_.clear();
    }
}

}  // namespace aclbench
