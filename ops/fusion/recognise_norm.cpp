// Finds (x - mean) / sqrt(variance + epsilon) and x / sqrt(mean square + epsilon), over neighbouring axes of x. A later
// pass folds the scale and the bias in, and makes a group norm where they are given for each channel.

#include <algorithm>
#include <cmath>

#include "ops/fusion/expansion.h"
#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

/// A sum or a mean. A row is the elements that go into one result.
struct RowSum {
    TensorId input;
    Dims shape;
    /// Of the results, over the input.
    Spread spread;
    /// Of the mean, to give the result.
    double factor;

    int64_t length() const { return spread.count() / spread.own_count(); }
};

std::optional<RowSum> row_sum_of(const Graph& graph, TensorId id) {
    const std::optional<Node> node = producer(graph, id);
    const auto has = [&](const char* key, const char* word) { return node->keys.at(key).is_word(word); };
    // tf2onnx writes a mean over the last axes as a pooling.
    const bool pools = node && node->op() == "pool2d" && has("mode", "avg") && has("kernel", "global");
    const bool sums = node && node->op() == "reduce" && has("fn", "sum");
    if (!(pools || sums || (node && node->op() == "reduce" && has("fn", "mean"))) ||
        graph.tensor(node->inputs[0]).count() == 0) {
        return std::nullopt;
    }
    const Dims shape = shape_of(*node);
    Dims kept = shape;
    for (const int64_t axis : pools ? Dims{2, 3} : node->keys.at("axes").integers()) {
        kept[axis] = 1;
    }
    RowSum sum{node->inputs[0], shape, Spread::of(kept, shape), 1};
    sum.factor = sums ? static_cast<double>(sum.length()) : 1;
    return std::ranges::count(sum.spread.runs(), false, &Spread::Run::varies) == 1 ? std::optional(sum) : std::nullopt;
}

/// tf2onnx writes Keras's layer norm as a batch norm whose mean and variance it computes.
TensorId spelt_out(Graph& graph, const Node& batch_norm) {
    const Dims shape = shape_of(batch_norm);
    const Spread spread = Spread::along(shape[0], shape[1], element_count({shape.begin() + 2, shape.end()}));
    const std::vector<TensorId>& inputs = batch_norm.inputs;
    const TensorId radicand = emit_binary(graph, "add", inputs[4], batch_norm.keys.at("epsilon").real());
    const TensorId root =
        emit(graph, Value::mapping({{"op", "unary"}, {"fn", "sqrt"}, {"shape", Dims{shape[1]}}}), {radicand});
    TensorId made = inputs[0];
    for (const auto& [function, operand] :
         {std::pair{"sub", inputs[3]}, {"div", root}, {"mul", inputs[1]}, {"add", inputs[2]}}) {
        made = emit_binary(graph, function, made, {operand, spread});
    }
    return made;
}

/// Within a few elementwise nodes before a tensor, nearest first.
std::vector<TensorId> tensors_before(const Graph& graph, TensorId id, size_t most) {
    std::vector<TensorId> found{id};
    for (size_t next = 0; next < found.size() && found.size() < most; ++next) {
        const std::optional<Node> node = producer(graph, found[next]);
        if (node &&
            (node->op() == "binary" || node->op() == "unary" || node->op() == "tile" || kind_of(*node) == "relu")) {
            std::ranges::copy_if(node->inputs, std::back_inserter(found), [&](TensorId input) {
                return graph.tensor(input).varies &&
                       std::ranges::none_of(found, [&](TensorId other) { return is_same(graph, other, input); });
            });
        }
    }
    return found;
}

/// a mean(x)^2 + b mean(x^2) + c.
struct Moments {
    double squared_mean = 0;
    double mean_square = 0;
    double constant = 0;
};

class NormMatch {
public:
    NormMatch(Graph& graph, TensorId x, RowSum rows)
        : graph_(graph),
          x_(x),
          rows_(std::move(rows)),
          whole_x_{graph.storage_of(x), Spread::whole(graph.tensor(x).count())} {}

    /// The terms of the result are k g r x, perhaps -k g r mean(x), and perhaps a constant. Here k is a number, g is
    /// a constant or absent, and r is the same for a whole row.
    TensorId build(TensorId result) {
        Expansion terms = expanded(graph_, result, x_);
        const auto main = std::ranges::find_if(terms, [&](const auto& term) { return term.first.contains(whole_x_); });
        expect(main != terms.end() && main->first.at(whole_x_) == 1);
        Monomial shared = main->first;
        const double factor = main->second;
        shared.erase(whole_x_);
        terms.erase(main);
        const size_t means = std::erase_if(terms, [&](const auto& term) { return is_mean_term(term, shared, factor); });
        const bool centres = means == 1;

        const auto root =
            std::ranges::find_if(shared, [&](const auto& one) { return graph_.tensor(one.first.first).varies; });
        expect(root != shared.end() && root->second == -0.5 && root->first.second == rows_.spread);
        const Moments radicand = moments_of(root->first.first);
        shared.erase(root);
        expect(means <= 1 && radicand.mean_square > 0 && radicand.constant >= 0 &&
               is_near(radicand.squared_mean, centres ? -radicand.mean_square : 0));

        const double scale = factor / std::sqrt(radicand.mean_square);
        const Value keys = Value::mapping({{"op", "norm"},
                                           {"fn", centres ? "layer" : "rms"},
                                           {"epsilon", shortest_float(radicand.constant / radicand.mean_square)}});
        TensorId made = emit_norm(keys, is_near(scale, 1) ? 1 : scale);
        for (const auto& [leaf, exponent] : shared) {
            expect(!graph_.tensor(leaf.first).varies && std::abs(exponent) == 1);
            made = emit_binary(graph_, exponent > 0 ? "mul" : "div", made, {leaf.first, leaf.second});
        }
        for (const auto& [monomial, coefficient] : terms) {
            made = with_constant_term(made, monomial, coefficient);
        }
        return made;
    }

private:
    TensorId emit_norm(Value keys, double scale) {
        const int64_t length = rows_.length();
        const TensorId scales = filled(graph_, graph_.tensor(x_).dtype, length, scale);
        const Spread::Run last = rows_.spread.runs().back();
        if (!last.varies) {
            int64_t axis = std::ssize(rows_.shape);
            for (int64_t covered = 1; covered < length; covered *= rows_.shape[axis]) {
                --axis;
            }
            return emit(graph_, keys.set("shape", rows_.shape).set("axis", axis), {x_, scales});
        }
        // The operator works on the last axis, so a norm over channels gets them last.
        const int64_t outer = rows_.spread.own_count() / last.extent;
        const TensorId turned = transposed_matrices(graph_, x_, outer, length, last.extent);
        const TensorId made =
            emit(graph_, keys.set("shape", Dims{outer, last.extent, length}).set("axis", 2), {turned, scales});
        return transposed_matrices(graph_, made, outer, last.extent, length);
    }

    bool is_near(double a, double b) const {
        return std::abs(a - b) <= coefficient_tolerance(graph_.tensor(x_).dtype) * std::abs(b);
    }

    static double shortest_float(double number) {
        return std::strtod(fmt::format("{}", static_cast<float>(number)).c_str(), nullptr);
    }

    TensorId with_constant_term(TensorId made, const Monomial& monomial, double coefficient) {
        if (monomial.empty()) {
            return emit_binary(graph_, "add", made, coefficient);
        }
        const auto& [leaf, exponent] = *monomial.begin();
        expect(monomial.size() == 1 && exponent == 1 && std::abs(coefficient) == 1 &&
               !graph_.tensor(leaf.first).varies);
        return emit_binary(graph_, coefficient > 0 ? "add" : "sub", made, {leaf.first, leaf.second});
    }

    /// The k for which a tensor is k mean(x), or else 0.
    double multiple_of_mean(TensorId id) const {
        const std::optional<RowSum> sum = row_sum_of(graph_, id);
        return sum && is_same(graph_, sum->input, x_) && sum->spread == rows_.spread ? sum->factor : 0;
    }

    bool is_mean_term(const Expansion::value_type& term, const Monomial& shared, double factor) const {
        return std::ranges::any_of(term.first, [&](const auto& one) {
            Monomial rest = term.first;
            rest.erase(one.first);
            return rest == shared && one.second == 1 && one.first.second == rows_.spread &&
                   is_near(term.second * multiple_of_mean(one.first.first), -factor);
        });
    }

    /// Of a tensor with one element for each row.
    Moments moments_of(TensorId id) const {
        Moments moments;
        for (const auto& [monomial, coefficient] : expanded(graph_, id, x_)) {
            const Moments term = moments_of_term(monomial);
            moments.squared_mean += coefficient * term.squared_mean;
            moments.mean_square += coefficient * term.mean_square;
            moments.constant += coefficient * term.constant;
        }
        return moments;
    }

    Moments moments_of_term(const Monomial& monomial) const {
        if (monomial.empty()) {
            return {0, 0, 1};
        }
        const auto& [leaf, exponent] = *monomial.begin();
        expect(monomial.size() == 1 && leaf.second.is_whole());
        if (exponent == 2 && multiple_of_mean(leaf.first) != 0) {
            return {std::pow(multiple_of_mean(leaf.first), 2), 0, 0};
        }
        expect(exponent == 1);
        // A variance that is computed as a difference is kept from falling below 0, which the exact one never does.
        if (const std::optional<Node> floor = producer(graph_, leaf.first, "relu"); floor && --floors_left_ >= 0) {
            const Moments inner = moments_of(floor->inputs[0]);
            expect(inner.mean_square > 0 && is_near(inner.squared_mean, -inner.mean_square) && inner.constant >= 0);
            return inner;
        }
        const std::optional<RowSum> sum = row_sum_of(graph_, leaf.first);
        expect(sum && sum->spread == rows_.spread);
        return mean_of_quadratic(sum.value_or(rows_));
    }

    Moments mean_of_quadratic(const RowSum& sum) const {
        Moments moments;
        for (const auto& [monomial, coefficient] : expanded(graph_, sum.input, x_)) {
            double factor = coefficient * sum.factor;
            double degree = 0;
            for (const auto& [leaf, exponent] : monomial) {
                expect((exponent == 1 || exponent == 2) &&
                       (leaf == whole_x_ || (leaf.second == rows_.spread && multiple_of_mean(leaf.first) != 0)));
                factor *= leaf == whole_x_ ? 1 : std::pow(multiple_of_mean(leaf.first), exponent);
                degree += exponent;
            }
            expect(degree == 2 || degree == 0);
            (degree == 0                           ? moments.constant
             : monomial == Monomial{{whole_x_, 2}} ? moments.mean_square
                                                   : moments.squared_mean) += factor;
        }
        return moments;
    }

    Graph& graph_;
    TensorId x_;
    RowSum rows_;
    Leaf whole_x_;
    mutable int floors_left_ = 2;
};

}  // namespace

void recognise_norm(Rewriter& rewriter, const Node& node) {
    constexpr size_t most_after_sum = 20;
    constexpr size_t most_before_sum = 6;
    Graph& graph = rewriter.graph();
    const bool computes_statistics =
        node.op() == "batch_norm" && graph.producer_of(node.inputs[3]) && graph.tensor(node.inputs[3]).varies;
    TensorId result = node.outputs[0];
    if ((node.op() != "binary" && !computes_statistics) || !has_float_result(graph, node) ||
        (computes_statistics && !verdict_of([&] { result = spelt_out(graph, node); }).ok())) {
        return;
    }
    for (const TensorId earlier : tensors_before(graph, result, most_after_sum)) {
        const std::optional<RowSum> rows = row_sum_of(graph, earlier);
        if (!rows || element_count(rows->shape) != graph.tensor(result).count()) {
            continue;
        }
        // The farthest comes first, or else x - mean would be taken for the x of an RMS norm.
        std::vector<TensorId> arguments = tensors_before(graph, rows->input, most_before_sum);
        std::ranges::reverse(arguments);
        for (const TensorId x : arguments) {
            if (graph.tensor(x).count() == graph.tensor(result).count() &&
                rewriter.replace(node.outputs[0], [&] { return NormMatch(graph, x, *rows).build(result); })) {
                return;
            }
        }
    }
}

}  // namespace aclbench::fusion
