// Folds a batch norm, or arithmetic with a constant, into the weights and the bias of the product or norm before it.

#include <algorithm>
#include <cmath>

#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

/// A node whose output is linear in its weights, plus a bias. The weights are its second input, and the bias its last.
struct LinearNode {
    Node node;
    /// How the bias is spread over the output, and how something of the bias's size is spread over the weights.
    Spread in_output;
    Spread in_weights;

    bool has_bias() const { return flag_of(node, "bias"); }
};

LinearNode linear_product(const Graph& graph, const Node& node) {
    const Dims result = graph.tensor(node.outputs[0]).shape;
    const int64_t weights = graph.tensor(node.inputs[1]).count();
    expect(weights > 0);
    if (node.op() == "matmul") {
        const int64_t columns = result[2];
        const int64_t inner = flag_of(node, "transpose_b") ? node.keys.at("k").integer() : 1;
        return {node, Spread::along(result[0] * result[1], columns, 1),
                Spread::along(weights / columns / inner, columns, inner)};
    }
    expect((node.op() == "conv2d" || node.op() == "conv3d" || node.op() == "conv_transpose") &&
           !node.keys.has("activation"));
    const int64_t filters = result[1];
    const Spread in_output = Spread::along(result[0], filters, element_count({result.begin() + 2, result.end()}));
    if (node.op() != "conv_transpose") {
        return {node, in_output, Spread::along(1, filters, weights / filters)};
    }
    const int64_t groups = node.keys.at("group").integer();
    const int64_t channels = shape_of(node)[1] / groups;
    return {
        node, in_output,
        Spread({{groups, true}, {channels, false}, {filters / groups, true}, {weights / filters / channels, false}})};
}

/// A layer or instance norm becomes a group norm if that is what it takes to hold a constant of the spread `wanted`.
LinearNode linear_norm(Graph& graph, Node node, const Spread& wanted) {
    const Dims shape = shape_of(node);
    const std::string function = node.keys.at("fn").text();
    const int64_t count = element_count(shape);
    const int64_t scales = graph.tensor(node.inputs[1]).count();
    const bool has_channels = function == "group" || function == "instance";
    const Spread own = has_channels ? Spread::along(shape[0], scales, count / shape[0] / scales)
                                    : Spread::along(count / scales, scales, 1);
    if (wanted.fits_in(own)) {
        return {node, own, Spread::whole(scales)};
    }
    const int64_t set =
        !has_channels ? scales : count / shape[0] / (function == "group" ? node.keys.at("groups").integer() : scales);
    const int64_t channels = wanted.own_count();
    const int64_t pixels = wanted.runs().back().varies ? 1 : wanted.runs().back().extent;
    const int64_t images = count / channels / pixels;
    expect(function != "rms" && wanted == Spread::along(images, channels, pixels) && set % pixels == 0 &&
           channels * pixels % set == 0);
    for (size_t index = 1; index < node.inputs.size(); ++index) {
        const std::optional<double> number = uniform_value(graph, node.inputs[index]);
        node.inputs[index] = number ? filled(graph, graph.tensor(node.inputs[index]).dtype, channels, *number)
                                    : laid_over(graph, {node.inputs[index], own}, wanted);
    }
    node.keys.erase("axis");
    node.keys.set("fn", "group").set("groups", channels * pixels / set).set("shape", Dims{images, channels, pixels});
    return {node, wanted, Spread::whole(channels)};
}

/// Gives up if scaled weights could overflow or vanish where the scaled output would not.
void expect_moderate(const Graph& graph, TensorId factors, DType weights) {
    const double limit = weights == DType::f16 ? 0x1p5 : 0x1p40;
    const std::vector<double> numbers = small_constant(graph, factors);
    expect(!numbers.empty() && std::ranges::all_of(numbers, [&](double factor) {
        return std::abs(factor) <= limit && (std::abs(factor) >= 1 / limit || weights != DType::f16 || factor == 0);
    }));
}

/// The output times `factor`, plus `addend`. Both are f32.
struct Affine {
    std::optional<Operand> factor = {};
    std::optional<Operand> addend = {};
};

TensorId folded(Rewriter& rewriter, TensorId input, const Affine& affine, const Spread& spread) {
    Graph& graph = rewriter.graph();
    const Node host = sole_producer(rewriter, input);
    const DType dtype = graph.tensor(input).dtype;
    expect(graph.tensor(host.inputs[0]).dtype == dtype);
    LinearNode linear = host.op() == "norm" ? linear_norm(graph, host, spread) : linear_product(graph, host);
    std::vector<TensorId>& inputs = linear.node.inputs;
    const Spread whole = Spread::whole(linear.in_output.own_count());
    std::optional<TensorId> bias;
    if (linear.has_bias()) {
        expect(!graph.tensor(inputs.back()).varies);
        bias = emit_cast(graph, inputs.back(), DType::f32);
        inputs.pop_back();
    }
    if (affine.factor) {
        const TensorId factors = laid_over(graph, *affine.factor, linear.in_output);
        const DType stored = graph.tensor(inputs[1]).dtype;
        expect(!graph.tensor(inputs[1]).varies && is_float(stored));
        expect_moderate(graph, factors, stored);
        const TensorId weights = emit_cast(graph, inputs[1], DType::f32);
        inputs[1] = emit_cast(graph, emit_binary(graph, "mul", weights, {factors, linear.in_weights}), stored);
        bias = bias ? std::optional(emit_binary(graph, "mul", *bias, {factors, whole})) : std::nullopt;
    }
    if (affine.addend) {
        const TensorId addends = laid_over(graph, *affine.addend, linear.in_output);
        bias = bias ? emit_binary(graph, "add", *bias, {addends, whole}) : addends;
    }
    if (bias) {
        inputs.push_back(emit_cast(graph, *bias, dtype));
    }
    return emit(graph, linear.node.keys.set("bias", bias.has_value()), inputs);
}

TensorId folded_batch_norm(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    const Dims shape = shape_of(node);
    std::vector<double> factors = small_constant(graph, node.inputs[1]);
    std::vector<double> addends = small_constant(graph, node.inputs[2]);
    const std::vector<double> means = small_constant(graph, node.inputs[3]);
    const std::vector<double> variances = small_constant(graph, node.inputs[4]);
    expect(!factors.empty() && !addends.empty() && !means.empty() && !variances.empty());
    for (size_t channel = 0; channel < factors.size(); ++channel) {
        factors[channel] /= std::sqrt(variances[channel] + node.keys.at("epsilon").real());
        addends[channel] -= means[channel] * factors[channel];
    }
    const Spread spread = Spread::along(shape[0], shape[1], element_count({shape.begin() + 2, shape.end()}));
    const auto operand = [&](const std::vector<double>& numbers) {
        return Operand{graph.add_numbers(DType::f32, {shape[1]}, numbers), spread};
    };
    return folded(rewriter, node.inputs[0], {operand(factors), operand(addends)}, spread);
}

TensorId folded_binary(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    const std::string& kind = kind_of(node);
    const size_t data = graph.tensor(node.inputs[0]).varies ? 0 : 1;
    Operand constant = operand_of(graph, node, 1 - data);
    expect(operand_of(graph, node, data).spread.is_whole() && (data == 0 || kind != "div"));
    std::vector<double> numbers = small_constant(graph, constant.id);
    for (double& number : numbers) {
        number = kind == "div" ? 1 / number : kind == "sub" && data == 0 ? -number : number;
    }
    constant.id = graph.add_numbers(DType::f32, {constant.spread.own_count()}, numbers);
    Affine affine;
    (kind == "mul" || kind == "div" ? affine.factor : affine.addend) = constant;
    if (kind == "sub" && data == 1) {
        affine.factor = {filled(graph, DType::f32, 1, -1), Spread({{constant.spread.count(), false}})};
    }
    return folded(rewriter, node.inputs[data], affine, constant.spread);
}

bool follows_linear_node(const Graph& graph, TensorId id) {
    const std::optional<Node> node = producer(graph, id);
    return node && (node->op() == "matmul" || node->op() == "norm" || node->op().starts_with("conv"));
}

}  // namespace

void fold_scale_and_bias(Rewriter& rewriter, const Node& node) {
    const Graph& graph = rewriter.graph();
    const std::string& kind = kind_of(node);
    const auto varies = [&](TensorId id) { return graph.tensor(id).varies; };
    if (!has_float_result(graph, node) || std::ranges::count_if(node.inputs, varies) != 1 ||
        !follows_linear_node(graph, *std::ranges::find_if(node.inputs, varies))) {
        return;
    }
    if (kind == "batch_norm") {
        rewriter.replace(node.outputs[0], [&] { return folded_batch_norm(rewriter, node); });
    } else if (kind == "add" || kind == "sub" || kind == "mul" || kind == "div") {
        rewriter.replace(node.outputs[0], [&] { return folded_binary(rewriter, node); });
    }
}

}  // namespace aclbench::fusion
