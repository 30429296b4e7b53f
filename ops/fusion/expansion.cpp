#include "ops/fusion/expansion.h"

#include <algorithm>
#include <cmath>

#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

Expansion added(Expansion sum, const Expansion& more, double factor) {
    for (const auto& [monomial, coefficient] : more) {
        sum[monomial] += factor * coefficient;
    }
    std::erase_if(sum, [](const auto& term) { return term.second == 0; });
    return sum;
}

Expansion multiplied(const Expansion& a, const Expansion& b) {
    constexpr size_t most_terms = 16;
    expect(a.size() * b.size() <= most_terms);
    Expansion product;
    for (const auto& [first, first_coefficient] : a) {
        for (const auto& [second, second_coefficient] : b) {
            Monomial both = first;
            for (const auto& [leaf, exponent] : second) {
                both[leaf] += exponent;
            }
            product = added(product, {{both, first_coefficient}}, second_coefficient);
        }
    }
    return product;
}

class Expander {
public:
    Expander(const Graph& graph, TensorId stop) : graph_(graph), stop_(stop) {}

    Expansion expand(const Operand& given, double exponent) {
        expect(--steps_ > 0);
        Expansion leaf{{{{{graph_.storage_of(given.id), given.spread}, exponent}}, 1}};
        if (const std::optional<double> number = uniform_value(graph_, given.id)) {
            return added({}, {{{}, std::pow(*number, exponent)}}, 1);
        }
        const bool stops = is_same(graph_, given.id, stop_) || !graph_.tensor(given.id).varies;
        const std::optional<Node> node = stops ? std::nullopt : producer(graph_, given.id);
        const std::string kind = node ? kind_of(*node) : "";
        const auto part = [&](size_t index, double power) {
            const Operand inner = operand_of(graph_, *node, index);
            const std::optional<Spread> spread = given.spread.through(inner.spread);
            expect(spread.has_value());
            return expand({inner.id, spread.value_or(Spread())}, power);
        };
        const bool is_whole_power = exponent == std::trunc(exponent);
        if (kind == "tile" || kind == "sqrt" || kind == "reciprocal" || (kind == "square" && is_whole_power)) {
            return part(0, exponent * (kind == "tile" ? 1 : kind == "sqrt" ? 0.5 : kind == "square" ? 2 : -1));
        }
        if (const auto power = kind == "pow" ? uniform_value(graph_, node->inputs[1]) : std::nullopt;
            power && is_whole_power) {
            return part(0, exponent * *power);
        }
        if ((kind == "mul" || kind == "div") && is_whole_power) {
            return multiplied(part(0, exponent), part(1, kind == "mul" ? exponent : -exponent));
        }
        if ((kind == "add" || kind == "sub" || kind == "neg") && (exponent == 1 || exponent == 2)) {
            const Expansion sum =
                kind == "neg" ? added({}, part(0, 1), -1) : added(part(0, 1), part(1, 1), kind == "add" ? 1 : -1);
            return exponent == 1 ? sum : multiplied(sum, sum);
        }
        return leaf;
    }

private:
    const Graph& graph_;
    TensorId stop_;
    int steps_ = 64;
};

}  // namespace

Expansion expanded(const Graph& graph, TensorId id, TensorId stop) {
    return Expander(graph, stop).expand({id, Spread::whole(graph.tensor(id).count())}, 1);
}

}  // namespace aclbench::fusion
