// Finds the rotation of pairs of elements, (a, b) to (a cos - b sin, b cos + a sin). Seen as [outer, 2, gap], a tensor
// has the pairs along its middle axis: the gap is half a head, or 1 if they are interleaved.

#include <algorithm>
#include <array>

#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

int64_t count_after(const Dims& shape, int64_t axis) {
    return element_count({shape.begin() + axis + 1, shape.end()});
}

/// The first or the second elements of all pairs.
struct PairHalf {
    TensorId whole;
    int64_t gap;
    int64_t which;
};

std::optional<PairHalf> half_of(const Graph& graph, TensorId id) {
    const std::optional<Node> node = producer(graph, id);
    if (!node || (node->op() != "slice" && node->op() != "gather") ||
        graph.tensor(node->inputs[0]).count() != 2 * graph.tensor(id).count()) {
        return std::nullopt;
    }
    const Dims shape = shape_of(*node);
    if (node->op() == "gather") {
        const int64_t axis = node->keys.at("axis").integer();
        const double index = uniform_value(graph, node->inputs[1]).value_or(2);
        const bool is_half = node->keys.at("mode").is_word("slices") && shape[axis] == 2 && index >= -2 && index < 2;
        return is_half ? std::optional(
                             PairHalf{node->inputs[0], count_after(shape, axis), static_cast<int64_t>(index + 2) % 2})
                       : std::nullopt;
    }
    const Problem problem = graph.case_of(*node).problem;
    std::optional<PairHalf> half;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        const int64_t start = problem.integer("start" + std::to_string(axis));
        const int64_t step = problem.integer("step" + std::to_string(axis));
        const int64_t extent = problem.output().shape[axis];
        const int64_t distance = step == 1 ? extent : 1;
        if (extent * 2 == shape[axis] && (step == 1 || step == 2) && start % distance == 0) {
            half = {node->inputs[0], distance * count_after(shape, axis), start / distance};
        } else if (extent != shape[axis] || step != 1) {
            return std::nullopt;
        }
    }
    return half;
}

/// The distance between a pair's elements, if the node is a concat of two halves. It is 0 for any other node.
int64_t gap_of_concat(const Node& node) {
    if (node.op() != "concat" || node.inputs.size() != 2 ||
        node.keys.at("shapes").list()[0] != node.keys.at("shapes").list()[1]) {
        return 0;
    }
    return count_after(node.keys.at("shapes").list()[0].integers(), node.keys.at("axis").integer() - 1);
}

/// Whether the two elements of each pair are certain to be equal.
bool has_equal_halves(const Graph& graph, TensorId id, int64_t gap) {
    while (graph.tensor(id).varies) {
        const std::optional<Node> node = producer(graph, without_factors(graph, id).id);
        if (!node) {
            return false;
        }
        if (node->op() == "concat") {
            return gap_of_concat(*node) == gap && is_same(graph, node->inputs[0], node->inputs[1]);
        }
        if (node->op() == "tile") {
            const int64_t count = graph.tensor(id).count();
            return operand_of(graph, *node, 0)
                .spread.fits_in(Spread({{count / 2 / gap, true}, {2, false}, {gap, true}}));
        }
        const bool picks_rows = node->op() == "gather" && node->keys.at("mode").is_word("slices") &&
                                count_after(shape_of(*node), node->keys.at("axis").integer()) % (2 * gap) == 0;
        if (!picks_rows && node->op() != "unary" && node->op() != "cast") {
            return false;
        }
        id = node->inputs[0];
    }
    const std::vector<double> numbers = graph.numbers(id);
    for (int64_t first = 0; first < std::ssize(numbers); first += 2 * gap) {
        if (!std::equal(&numbers[first], &numbers[first + gap], &numbers[first + gap])) {
            return false;
        }
    }
    return true;
}

/// A table for whole pairs, cut down to one element of each.
Operand halved_table(Graph& graph, const Operand& table, int64_t gap) {
    std::vector<Spread::Run> runs = table.spread.runs();
    expect(runs.back().varies && runs.back().extent % (2 * gap) == 0 && has_equal_halves(graph, table.id, gap));
    runs.back().extent /= 2;
    const int64_t pairs = table.spread.own_count() / 2 / gap;
    const Value keys = Value::mapping({{"op", "slice"}, {"shape", Dims{pairs, 2 * gap}}, {"end", Dims{pairs, gap}}});
    return {emit(graph, keys, {table.id}), Spread(runs)};
}

/// The tables are spread over one half of `x`. `row` is the number of pairs in a head.
TensorId emit_rope(Graph& graph, TensorId x, int64_t gap, int64_t row, const Operand& cos, const Operand& sin) {
    // The innermost axis over which the tables repeat is that of the heads.
    std::vector<Spread::Run> runs = cos.spread.runs();
    expect(!runs.empty() && runs.back().varies && runs.back().extent % row == 0);
    const int64_t positions = runs.back().extent / row;
    const int64_t heads = runs.size() > 1 ? runs[runs.size() - 2].extent : 1;
    const int64_t batch = cos.spread.count() / heads / positions / row;
    const Spread wanted({{batch, true}, {heads, false}, {positions * row, true}});
    const Value keys =
        Value::mapping({{"op", "rope"}, {"shape", Dims{batch, heads, positions, 2 * row}}, {"interleaved", gap == 1}});
    return emit(graph, keys, {x, laid_over(graph, cos, wanted), laid_over(graph, sin, wanted)});
}

struct SignedProduct {
    double sign;
    Node node;
};

/// The two terms of a sum or a difference of products.
std::array<SignedProduct, 2> products_in(const Graph& graph, const std::optional<Node>& sum) {
    expect(sum && (kind_of(*sum) == "add" || kind_of(*sum) == "sub"));
    const auto product = [&](size_t index) {
        const std::optional<Node> negation = producer(graph, sum->inputs[index], "neg");
        const Scaled term = negation ? Scaled{negation->inputs[0], -1} : Scaled{sum->inputs[index]};
        const std::optional<Node> node = producer(graph, term.id, "mul");
        expect(node && operand_of(graph, *sum, index).spread.is_whole());
        return SignedProduct{index == 1 && kind_of(*sum) == "sub" ? -term.factor : term.factor, node.value_or(Node())};
    };
    return {product(0), product(1)};
}

/// x cos + concat(-b, a) sin, with tables for whole pairs.
TensorId rope_of_sum(Graph& graph, const Node& sum, size_t turned_term, size_t turned_factor) {
    const std::array<SignedProduct, 2> products = products_in(graph, sum);
    const SignedProduct& turned = products.at(turned_term);
    const SignedProduct& straight = products.at(1 - turned_term);
    const Node concat = producer(graph, turned.node.inputs[turned_factor]).value_or(sum);
    const int64_t gap = gap_of_concat(concat);
    expect(gap > 0 && straight.sign == 1 && operand_of(graph, turned.node, turned_factor).spread.is_whole());
    std::optional<TensorId> x;
    for (const int64_t place : {0, 1}) {
        const Scaled part = without_factors(graph, concat.inputs[place]);
        const PairHalf half = half_of(graph, part.id).value_or(PairHalf{});
        expect(half.gap == gap && half.which == 1 - place && part.factor * turned.sign == (place == 0 ? -1 : 1) &&
               is_same(graph, half.whole, x.value_or(half.whole)));
        x = half.whole;
    }
    const size_t data = is_same(graph, straight.node.inputs[0], x.value_or(0)) ? 0 : 1;
    expect(is_same(graph, straight.node.inputs[data], x.value_or(0)));
    const int64_t row = gap > 1 ? gap : std::max<int64_t>(graph.tensor(sum.outputs[0]).shape.back() / 2, 1);
    return emit_rope(graph, straight.node.inputs[data], gap, row,
                     halved_table(graph, operand_of(graph, straight.node, 1 - data), gap),
                     halved_table(graph, operand_of(graph, turned.node, 1 - turned_factor), gap));
}

/// concat(a cos - b sin, b cos + a sin).
TensorId rope_of_concat(Graph& graph, const Node& concat) {
    const int64_t gap = gap_of_concat(concat);
    std::optional<TensorId> x;
    std::array<std::vector<Operand>, 2> cosines_and_sines;
    for (const int64_t place : {0, 1}) {
        for (const SignedProduct& product : products_in(graph, producer(graph, concat.inputs[place]))) {
            const auto is_data = [&](size_t index) {
                return graph.tensor(product.node.inputs[index]).varies && half_of(graph, product.node.inputs[index]) &&
                       operand_of(graph, product.node, index).spread.is_whole();
            };
            const size_t data = is_data(0) ? 0 : 1;
            const PairHalf half = half_of(graph, product.node.inputs[data]).value_or(PairHalf{});
            const bool is_sine = half.which != place;
            expect(is_data(data) && half.gap == gap && is_same(graph, half.whole, x.value_or(half.whole)) &&
                   product.sign == (is_sine && place == 0 ? -1 : 1));
            x = half.whole;
            cosines_and_sines.at(is_sine ? 1 : 0).push_back(operand_of(graph, product.node, 1 - data));
        }
        expect(cosines_and_sines[0].size() == cosines_and_sines[1].size());
    }
    for (const std::vector<Operand>& tables : cosines_and_sines) {
        expect(is_same(graph, tables[0].id, tables[1].id) && tables[0].spread == tables[1].spread);
    }
    Dims half_shape = concat.keys.at("shapes").list()[0].integers();
    std::erase(half_shape, 1);
    const int64_t row = gap > 1 || half_shape.empty() ? gap : half_shape.back();
    return emit_rope(graph, x.value_or(0), gap, row, cosines_and_sines[0][0], cosines_and_sines[1][0]);
}

}  // namespace

void recognise_rope(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if (!has_float_result(graph, node)) {
        return;
    }
    if (gap_of_concat(node) > 0) {
        rewriter.replace(node.outputs[0], [&] { return rope_of_concat(graph, node); });
    }
    for (size_t term = 0; term < 2 && (kind_of(node) == "add" || kind_of(node) == "sub"); ++term) {
        const std::optional<Node> product = producer(graph, node.inputs[term], "mul");
        for (size_t factor = 0; factor < 2 && product; ++factor) {
            if (producer(graph, product->inputs[factor], "concat") &&
                rewriter.replace(node.outputs[0], [&] { return rope_of_sum(graph, node, term, factor); })) {
                return;
            }
        }
    }
}

}  // namespace aclbench::fusion
