// A node whose inputs are dequantized and whose output is quantized again runs on the stored integers.

#include <algorithm>
#include <cmath>
#include <set>

#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

/// What a quantize or a dequantize node says of its 8-bit tensor.
OutputType stored_type(const Graph& graph, const Node& node, TensorId stored) {
    const DType dtype = graph.tensor(stored).dtype;
    const std::vector<double> scales = small_constant(graph, node.inputs[1]);
    const std::optional<double> zero_point = node.inputs.size() > 2 ? uniform_value(graph, node.inputs[2]) : 0;
    expect((dtype == DType::u8 || dtype == DType::s8) && zero_point && !scales.empty() &&
           !flag_of(node, "block_size") &&
           std::ranges::all_of(scales, [](double scale) { return scale > 0 && std::isfinite(scale); }));
    return {dtype == DType::u8 ? DType::qasymm8 : DType::qasymm8_signed,
            {{scales.begin(), scales.end()}, static_cast<int32_t>(zero_point.value_or(0))}};
}

struct Dequantized {
    TensorId stored;
    OutputType type;
    /// Of the scales, over the tensor.
    Spread spread;

    bool is_per_tensor() const { return type.quant.scales.size() == 1; }
    TensorId typed(Graph& graph) const { return graph.retyped(stored, type); }
};

Dequantized dequantized(const Graph& graph, TensorId id) {
    const Node node = producer(graph, id, "dequantize").value_or(Node());
    // bf16 cannot tell the 256 values apart.
    expect(!node.inputs.empty() && graph.tensor(id).dtype != DType::bf16 && graph.tensor(id).count() > 0);
    Dequantized made{node.inputs[0], stored_type(graph, node, node.inputs[0]), Spread()};
    const Dims shape = shape_of(node);
    Dims scales(shape.size(), 1);
    if (!made.is_per_tensor()) {
        scales[node.keys.at("axis").integer()] = std::ssize(made.type.quant.scales);
    }
    made.spread = Spread::of(scales, shape);
    return made;
}

bool is_same_type(const OutputType& a, const OutputType& b) {
    return a.dtype == b.dtype && a.quant == b.quant;
}

/// In the units of the sums. `slack` is how far a value may move for that.
TensorId integer_bias(Graph& graph, TensorId bias, const std::vector<double>& units, double slack) {
    std::vector<double> numbers = small_constant(graph, bias);
    const double tolerance = coefficient_tolerance(graph.tensor(bias).dtype);
    for (size_t index = 0; index < numbers.size(); ++index) {
        const double unit = units[index % units.size()];
        const double whole = std::round(numbers[index] / unit);
        expect(std::abs(whole) < 0x1p30 &&
               std::abs(whole * unit - numbers[index]) <= slack + tolerance * std::abs(numbers[index]));
        numbers[index] = whole;
    }
    return graph.add_numbers(DType::s32, {graph.tensor(bias).count()}, numbers);
}

/// `result` is quantized or a float. The output is f32 instead if the product cannot be requantized at once.
TensorId quantized_product(Graph& graph, Node node, const OutputType& result) {
    const Dequantized a = dequantized(graph, node.inputs[0]);
    Dequantized b = dequantized(graph, node.inputs[1]);
    expect(a.is_per_tensor());
    std::vector<double> units(b.type.quant.scales.begin(), b.type.quant.scales.end());
    std::ranges::for_each(units, [&](double& unit) { unit *= a.type.quant.scale(); });
    if (flag_of(node, "bias")) {
        // A move this small changes the rounding of few outputs, and of those only by one step.
        const double slack = is_quantized(result.dtype) ? result.quant.scale() / 128 : 0;
        node.inputs[2] = integer_bias(graph, node.inputs[2], units, slack);
    }
    const Dims shape = graph.tensor(node.outputs[0]).shape;
    const int64_t weights = graph.tensor(b.stored).count();
    node.inputs[0] = a.typed(graph);
    if (b.is_per_tensor() || node.op() == "conv2d") {
        if (!b.is_per_tensor()) {
            expect(b.spread == Spread::along(1, shape[1], weights / shape[1]));
            node.keys.set("per_channel", true);
        }
        node.inputs[1] = b.typed(graph);
        return emit(graph, node.keys, node.inputs, {result});
    }
    // matmul has no scale for each column, so its sums are scaled afterwards.
    const int64_t inner = flag_of(node, "transpose_b") ? node.keys.at("k").integer() : 1;
    expect(b.spread == Spread::along(weights / shape[2] / inner, shape[2], inner));
    b.type.quant.scales = {1};
    node.inputs[1] = b.typed(graph);
    const TensorId sums = emit(graph, node.keys, node.inputs, {{DType::s32}});
    const Value keys = Value::mapping({{"op", "dequantize"}, {"shape", shape}, {"axis", 2}, {"to", "f32"}});
    const TensorId scaled = emit(graph, keys, {sums, graph.add_numbers(DType::f32, {shape[2]}, units)});
    return is_quantized(result.dtype) ? scaled : emit_cast(graph, scaled, result.dtype);
}

bool is_product(const Node& node) {
    return node.op() == "conv2d" || node.op() == "matmul";
}

TensorId quantized_node(Rewriter& rewriter, TensorId id, const OutputType& result) {
    static const std::set<std::string> computing{"add", "mul", "relu", "relu6", "leaky_relu", "pool2d"};
    static const std::set<std::string> moving{"permute", "concat", "slice", "tile"};
    Graph& graph = rewriter.graph();
    if (producer(graph, id, "dequantize")) {
        const Dequantized input = dequantized(graph, id);
        expect(is_same_type(input.type, result));
        return input.stored;
    }
    Node node = sole_producer(rewriter, id);
    if (is_product(node)) {
        return quantized_product(graph, node, result);
    }
    const bool moves = moving.contains(node.op()) || (node.op() == "pool2d" && node.keys.at("mode").is_word("max"));
    expect(moves || computing.contains(kind_of(node)));
    for (TensorId& input : node.inputs) {
        const Dequantized source = dequantized(graph, input);
        expect(source.is_per_tensor() && (!moves || is_same_type(source.type, result)));
        input = source.typed(graph);
    }
    return emit(graph, node.keys, node.inputs, {result});
}

}  // namespace

void recognise_quantized(Rewriter& rewriter, const Node& node) {
    if (node.op() == "quantize" && rewriter.graph().tensor(node.inputs[1]).count() == 1) {
        rewriter.replace(node.outputs[0], [&] {
            Graph& graph = rewriter.graph();
            std::vector<TensorId> inputs = node.inputs;
            inputs[0] = quantized_node(rewriter, inputs[0], stored_type(graph, node, node.outputs[0]));
            if (!is_float(graph.tensor(inputs[0]).dtype)) {
                return inputs[0];
            }
            inputs[1] = emit_cast(graph, inputs[1], DType::f32);
            return emit(graph, node.keys, inputs);
        });
    }
}

void recognise_quantized_operands(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if (is_product(node) && has_float_result(graph, node) && producer(graph, node.inputs[0], "dequantize")) {
        rewriter.replace(node.outputs[0],
                         [&] { return quantized_product(graph, node, {graph.tensor(node.outputs[0]).dtype}); });
    }
}

}  // namespace aclbench::fusion
