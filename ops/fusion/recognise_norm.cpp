// Finds (x - mean) / sqrt(variance + epsilon) and x / sqrt(mean square + epsilon), over the last axes of x. A later
// pass folds the scale and the bias in, and makes a group norm where they are given for each channel.

#include <algorithm>
#include <cmath>

#include "ops/fusion/expansion.h"
#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

/// A sum over the last axes, or a mean.
struct RowSum {
    TensorId input;
    Dims shape;
    int64_t axis;
    int64_t length;
    /// Of the mean, to give the result.
    double factor;
};

std::optional<RowSum> row_sum_of(const Graph& graph, TensorId id) {
    const std::optional<Node> node = producer(graph, id, "reduce");
    if (!node || !(node->keys.at("fn").is_word("mean") || node->keys.at("fn").is_word("sum"))) {
        return std::nullopt;
    }
    const Dims shape = shape_of(*node);
    const int64_t axis = std::ranges::min(node->keys.at("axes").integers());
    const int64_t length = element_count({shape.begin() + axis, shape.end()});
    const double factor = node->keys.at("fn").is_word("sum") ? static_cast<double>(length) : 1;
    return length > 1 && length * graph.tensor(id).count() == element_count(shape)
               ? std::optional(RowSum{node->inputs[0], shape, axis, length, factor})
               : std::nullopt;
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
          count_(graph.tensor(x).count()),
          whole_x_{graph.storage_of(x), Spread::whole(count_)},
          for_each_row_(Spread::along(1, count_ / rows_.length, rows_.length)) {}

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
        const bool centres =
            std::erase_if(terms, [&](const auto& term) { return is_mean_term(term, shared, factor); }) == 1;

        const auto root =
            std::ranges::find_if(shared, [&](const auto& one) { return graph_.tensor(one.first.first).varies; });
        expect(root != shared.end() && root->second == -0.5 && root->first.second == for_each_row_);
        const Moments radicand = moments_of(root->first.first);
        shared.erase(root);
        expect(radicand.mean_square > 0 && radicand.constant >= 0 &&
               is_near(radicand.squared_mean, centres ? -radicand.mean_square : 0));

        const DType dtype = graph_.tensor(x_).dtype;
        const double scale = factor / std::sqrt(radicand.mean_square);
        const Value keys = Value::mapping({{"op", "norm"},
                                           {"fn", centres ? "layer" : "rms"},
                                           {"shape", rows_.shape},
                                           {"axis", rows_.axis},
                                           {"epsilon", shortest_float(radicand.constant / radicand.mean_square)}});
        TensorId made = emit(graph_, keys, {x_, filled(graph_, dtype, rows_.length, is_near(scale, 1) ? 1 : scale)});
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
        return sum && is_same(graph_, sum->input, x_) && sum->length == rows_.length ? sum->factor : 0;
    }

    bool is_mean_term(const Expansion::value_type& term, const Monomial& shared, double factor) const {
        return std::ranges::any_of(term.first, [&](const auto& one) {
            Monomial rest = term.first;
            rest.erase(one.first);
            return rest == shared && one.second == 1 && one.first.second == for_each_row_ &&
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
        expect(sum && sum->length == rows_.length);
        return mean_of_quadratic(sum.value_or(rows_));
    }

    Moments mean_of_quadratic(const RowSum& sum) const {
        Moments moments;
        for (const auto& [monomial, coefficient] : expanded(graph_, sum.input, x_)) {
            double factor = coefficient * sum.factor;
            double degree = 0;
            for (const auto& [leaf, exponent] : monomial) {
                expect((exponent == 1 || exponent == 2) &&
                       (leaf == whole_x_ || (leaf.second == for_each_row_ && multiple_of_mean(leaf.first) != 0)));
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
    int64_t count_;
    Leaf whole_x_;
    Spread for_each_row_;
    mutable int floors_left_ = 2;
};

}  // namespace

void recognise_norm(Rewriter& rewriter, const Node& node) {
    constexpr size_t most_after_sum = 20;
    constexpr size_t most_before_sum = 6;
    Graph& graph = rewriter.graph();
    if (node.op() != "binary" || !has_float_result(graph, node)) {
        return;
    }
    const TensorId result = node.outputs[0];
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
                rewriter.replace(result, [&] { return NormMatch(graph, x, *rows).build(result); })) {
                return;
            }
        }
    }
}

}  // namespace aclbench::fusion
