#include "ops/fusion/match.h"

#include <algorithm>
#include <cmath>

namespace aclbench::fusion {

void expect(bool holds) {
    require(holds, "the pattern does not match");
}

const std::string& kind_of(const Node& node) {
    const bool has_functions = node.op() == "binary" || node.op() == "unary" || node.op() == "activation";
    return has_functions ? node.keys.at("fn").text() : node.op();
}

bool flag_of(const Node& node, std::string_view key) {
    return node.keys.has(key) && node.keys.at(key).boolean();
}

Dims shape_of(const Node& node) {
    return node.keys.at("shape").integers();
}

std::optional<Node> producer(const Graph& graph, TensorId id) {
    const std::optional<size_t> index = graph.producer_of(id);
    const bool keeps_type = graph.tensor(graph.storage_of(id)).dtype == graph.tensor(id).dtype;
    return index && keeps_type ? std::optional(graph.nodes()[*index]) : std::nullopt;
}

std::optional<Node> producer(const Graph& graph, TensorId id, std::string_view kind) {
    const std::optional<size_t> index = graph.producer_of(id);
    return index && kind_of(graph.nodes()[*index]) == kind ? producer(graph, id) : std::nullopt;
}

Node sole_producer(const Rewriter& rewriter, TensorId id) {
    std::optional<Node> node = producer(rewriter.graph(), id);
    expect(node && rewriter.uses(id) == 1);
    return std::move(*node);
}

bool is_same(const Graph& graph, TensorId first, TensorId second) {
    return graph.storage_of(first) == graph.storage_of(second);
}

bool has_float_result(const Graph& graph, const Node& node) {
    const GraphTensor& result = graph.tensor(node.outputs[0]);
    return is_float(result.dtype) && !is_f8(result.dtype) && result.count() > 0;
}

double coefficient_tolerance(DType dtype) {
    return std::ldexp(1, 2 - std::min(precision_bits(dtype), precision_bits(DType::f32)));
}

std::vector<double> small_constant(const Graph& graph, TensorId id) {
    constexpr int64_t most_elements = 1 << 22;
    const GraphTensor& tensor = graph.tensor(id);
    return tensor.varies || tensor.count() > most_elements ? std::vector<double>() : graph.numbers(id);
}

std::optional<double> uniform_value(const Graph& graph, TensorId id) {
    constexpr int64_t most_elements = 1 << 14;
    const std::vector<double> numbers =
        graph.tensor(id).count() <= most_elements ? small_constant(graph, id) : std::vector<double>();
    const bool is_uniform = !numbers.empty() && std::ranges::count(numbers, numbers[0]) == std::ssize(numbers);
    return is_uniform ? std::optional(numbers[0]) : std::nullopt;
}

Operand operand_of(const Graph& graph, const Node& node, size_t index) {
    const TensorId id = node.inputs[index];
    const GraphTensor& result = graph.tensor(node.outputs[0]);
    if (graph.tensor(id).count() == result.count()) {
        return {id, Spread::whole(result.count())};
    }
    if (node.op() == "tile") {
        const Dims shape = shape_of(node);
        std::vector<Spread::Run> runs;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            runs.insert(runs.end(), {{result.shape[axis] / shape[axis], false}, {shape[axis], true}});
        }
        return {id, Spread(runs)};
    }
    const char* key = index == 0 ? "shape" : index == 1 ? "shape_b" : "shape_condition";
    return {id, Spread::of(node.keys.at(node.keys.has(key) ? key : "shape").integers(), result.shape)};
}

Scaled without_factors(const Graph& graph, TensorId id) {
    Scaled scaled{id};
    while (const std::optional<Node> node = producer(graph, scaled.id)) {
        const std::string& kind = kind_of(*node);
        if (kind != "mul" && kind != "div" && kind != "neg") {
            break;
        }
        const size_t data = kind == "mul" && !graph.tensor(node->inputs[0]).varies ? 1 : 0;
        const double number = kind == "neg" ? -1 : uniform_value(graph, node->inputs[1 - data]).value_or(0);
        if (number == 0 || !std::isfinite(number) || !operand_of(graph, *node, data).spread.is_whole()) {
            break;
        }
        scaled = {node->inputs[data], kind == "div" ? scaled.factor / number : scaled.factor * number};
    }
    return scaled;
}

TensorId emit(Graph& graph, Value keys, std::vector<TensorId> inputs, const std::vector<OutputType>& types) {
    return graph.add_node({}, std::move(keys), std::move(inputs), types)[0];
}

TensorId emit_binary(Graph& graph, const char* function, TensorId whole, const Operand& operand) {
    const Value keys = Value::mapping({{"op", "binary"},
                                       {"fn", function},
                                       {"shape", operand.spread.result_shape()},
                                       {"shape_b", operand.spread.own_shape()}});
    return emit(graph, keys, {whole, operand.id});
}

TensorId emit_binary(Graph& graph, const char* function, TensorId whole, double number) {
    const Spread everywhere({{graph.tensor(whole).count(), false}});
    return emit_binary(graph, function, whole, {filled(graph, graph.tensor(whole).dtype, 1, number), everywhere});
}

TensorId emit_cast(Graph& graph, TensorId id, DType dtype) {
    const Value keys =
        Value::mapping({{"op", "cast"}, {"shape", Dims{graph.tensor(id).count()}}, {"to", dtype_name(dtype)}});
    return graph.tensor(id).dtype == dtype ? id : emit(graph, keys, {id});
}

TensorId filled(Graph& graph, DType dtype, int64_t count, double number) {
    return graph.add_numbers(dtype, {count}, std::vector<double>(count, number));
}

}  // namespace aclbench::fusion
