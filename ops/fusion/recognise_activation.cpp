// Finds the activations that exporters spell out. The nodes are brought into one form, A(x) + B(x) g(P(x)) with
// polynomials A, B and P, so the order and the grouping in which a model multiplies and adds make no difference.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

/// The coefficients from the constant on, with no zero at the end.
using Polynomial = std::vector<double>;

Polynomial plus(Polynomial a, const Polynomial& b) {
    a.resize(std::max(a.size(), b.size()));
    std::transform(b.begin(), b.end(), a.begin(), a.begin(), std::plus());
    while (!a.empty() && a.back() == 0) {
        a.pop_back();
    }
    return a;
}

Polynomial times(const Polynomial& a, const Polynomial& b) {
    Polynomial product(a.size() + b.size());
    for (size_t i = 0; i < a.size(); ++i) {
        for (size_t j = 0; j < b.size(); ++j) {
            product[i + j] += a[i] * b[j];
        }
    }
    return plus(product, {});
}

/// `ramp` clamps to between 0 and 1.
enum class Curve { none, erf, sigmoid, ramp, relu, exp };

/// offset + factor * curve(argument).
struct Form {
    Polynomial offset = {};
    Polynomial factor = {};
    Curve curve = Curve::none;
    Polynomial argument = {};

    bool is_polynomial() const { return curve == Curve::none; }
    bool is_number() const { return is_polynomial() && offset.size() <= 1; }
    double number() const { return offset.empty() ? 0 : offset[0]; }
    Form scaled(const Polynomial& by) const { return {times(offset, by), times(factor, by), curve, argument}; }
};

using MaybeForm = std::optional<Form>;

/// curve(inner). For the three symmetric curves, the form is rewritten so that the argument increases with x.
MaybeForm applied(Curve curve, const Form& inner) {
    if (!inner.is_polynomial() || inner.is_number()) {
        return std::nullopt;
    }
    const Polynomial negated = times(inner.offset, {-1});
    if (inner.offset[1] >= 0 || curve == Curve::relu || curve == Curve::exp) {
        return Form{{}, {1}, curve, inner.offset};
    }
    return Form{curve == Curve::erf ? Polynomial{} : Polynomial{1},
                {-1},
                curve,
                curve == Curve::ramp ? plus(negated, {1}) : negated};
}

MaybeForm sum_of(const MaybeForm& a, const MaybeForm& b) {
    if (!a || !b || (!a->is_polynomial() && !b->is_polynomial())) {
        return std::nullopt;
    }
    Form sum = a->is_polynomial() ? *b : *a;
    sum.offset = plus(a->offset, b->offset);
    return sum;
}

MaybeForm product_of(const MaybeForm& a, const MaybeForm& b) {
    return !a || !b             ? MaybeForm()
           : a->is_polynomial() ? b->scaled(a->offset)
           : b->is_polynomial() ? a->scaled(b->offset)
                                : MaybeForm();
}

MaybeForm affine(const MaybeForm& form, double factor, double addend) {
    return sum_of(product_of(form, Form{{factor}}), Form{{addend}});
}

MaybeForm reciprocal_of(const Form& form) {
    if (form.is_number() && form.number() != 0) {
        return Form{{1 / form.number()}};
    }
    const bool is_logistic = form.curve == Curve::exp && form.offset.size() == 1 && form.offset == form.factor;
    return is_logistic ? affine(applied(Curve::sigmoid, Form{times(form.argument, {-1})}), 1 / form.number(), 0)
                       : std::nullopt;
}

MaybeForm clamped(const MaybeForm& form, double low, double high) {
    const MaybeForm argument = low < high ? affine(form, 1 / (high - low), -low / (high - low)) : std::nullopt;
    return argument ? affine(applied(Curve::ramp, *argument), high - low, low) : std::nullopt;
}

MaybeForm at_least(const MaybeForm& form, double low) {
    if (form && form->curve == Curve::relu && form->offset.size() <= 1 && form->factor.size() == 1 &&
        form->factor[0] < 0) {
        return clamped(Form{plus(form->offset, times(form->argument, form->factor))}, low, form->number());
    }
    const MaybeForm excess = affine(form, 1, -low);
    return excess ? affine(applied(Curve::relu, *excess), 1, low) : std::nullopt;
}

MaybeForm unary_form(const Node& node, const Form& a) {
    const std::string& kind = kind_of(node);
    const auto key = [&](const char* name) { return node.keys.at(name).real(); };
    return kind == "neg"            ? affine(a, -1, 0)
           : kind == "square"       ? product_of(a, a)
           : kind == "reciprocal"   ? reciprocal_of(a)
           : kind == "erf"          ? applied(Curve::erf, a)
           : kind == "exp"          ? applied(Curve::exp, a)
           : kind == "sigmoid"      ? applied(Curve::sigmoid, a)
           : kind == "tanh"         ? affine(applied(Curve::sigmoid, a.scaled({2})), 2, -1)
           : kind == "relu"         ? at_least(a, 0)
           : kind == "relu6"        ? clamped(a, 0, 6)
           : kind == "clip"         ? clamped(a, key("alpha"), key("beta"))
           : kind == "hard_sigmoid" ? clamped(affine(a, key("alpha"), key("beta")), 0, 1)
                                    : std::nullopt;
}

MaybeForm binary_form(const std::string& kind, const Form& a, const Form& b) {
    if ((kind == "max" || kind == "min") && a.is_number() != b.is_number()) {
        const double sign = kind == "max" ? 1 : -1;
        const Form& other = a.is_number() ? b : a;
        return affine(at_least(affine(other, sign, 0), sign * (a.is_number() ? a : b).number()), sign, 0);
    }
    return kind == "add"                                       ? sum_of(a, b)
           : kind == "sub"                                     ? sum_of(a, affine(b, -1, 0))
           : kind == "mul"                                     ? product_of(a, b)
           : kind == "div"                                     ? product_of(a, reciprocal_of(b))
           : kind == "pow" && b.is_number() && b.number() == 3 ? product_of(product_of(a, a), a)
                                                               : std::nullopt;
}

constexpr size_t most_activation_tensors = 24;

std::optional<Node> elementwise_producer(const Graph& graph, TensorId id) {
    std::optional<Node> node = graph.tensor(id).varies ? producer(graph, id) : std::nullopt;
    return node && kind_of(*node) != node->op() ? node : std::nullopt;
}

/// A tensor as a function of `x` alone. `steps` limits the work.
MaybeForm form_of(const Graph& graph, TensorId id, TensorId x, int& steps) {
    if (is_same(graph, id, x)) {
        return Form{{0, 1}};
    }
    if (const std::optional<double> number = uniform_value(graph, id); number && std::isfinite(*number)) {
        return Form{plus({*number}, {})};
    }
    const std::optional<Node> node = --steps > 0 ? elementwise_producer(graph, id) : std::nullopt;
    const MaybeForm a = node ? form_of(graph, node->inputs[0], x, steps) : std::nullopt;
    if (!a || node->inputs.size() == 1) {
        return a ? unary_form(*node, *a) : std::nullopt;
    }
    const MaybeForm b = form_of(graph, node->inputs[1], x, steps);
    return b ? binary_form(kind_of(*node), *a, *b) : std::nullopt;
}

/// The tensors of the same size from which elementwise nodes lead to `id`, nearest first.
std::vector<TensorId> possible_arguments(const Graph& graph, TensorId id) {
    std::vector<TensorId> found{id};
    for (size_t next = 0; next < found.size() && found.size() < most_activation_tensors; ++next) {
        const std::optional<Node> node = elementwise_producer(graph, found[next]);
        for (const TensorId input : node ? node->inputs : std::vector<TensorId>()) {
            if (graph.tensor(input).varies && graph.tensor(input).count() == graph.tensor(id).count() &&
                std::ranges::none_of(found, [&](TensorId other) { return is_same(graph, other, input); })) {
                found.push_back(input);
            }
        }
    }
    found.erase(found.begin());
    return found;
}

/// `op`, `fn` and the coefficients. Null if no operator has the form.
Value keys_of_form(const Form& form, double tolerance) {
    const auto is_near = [&](const Polynomial& a, const Polynomial& b) {
        return std::ranges::equal(a, b, [&](double x, double y) { return std::abs(x - y) <= tolerance * std::abs(y); });
    };
    const double tanh_scale = 2 * std::sqrt(2 / std::numbers::pi);
    static const std::vector<std::pair<const char*, Form>> known{
        {"gelu", {{0, 0.5}, {0, 0.5}, Curve::erf, {0, 1 / std::numbers::sqrt2}}},
        {"gelu_tanh", {{}, {0, 1}, Curve::sigmoid, {0, tanh_scale, 0, 0.044715 * tanh_scale}}},
        {"silu", {{}, {0, 1}, Curve::sigmoid, {0, 1}}},
        {"sigmoid", {{}, {1}, Curve::sigmoid, {0, 1}}},
        {"hard_swish", {{}, {0, 1}, Curve::ramp, {0.5, 1.0 / 6}}},
        {"relu", {{}, {1}, Curve::relu, {0, 1}}},
        {"relu6", {{}, {6}, Curve::ramp, {0, 1.0 / 6}}},
    };
    for (const auto& [name, other] : known) {
        if (form.curve == other.curve && is_near(form.offset, other.offset) && is_near(form.factor, other.factor) &&
            is_near(form.argument, other.argument)) {
            return Value::mapping({{"op", "activation"}, {"fn", name}});
        }
    }
    if (!form.offset.empty() || form.argument.size() != 2) {
        return {};
    }
    const auto single = [](double number) { return static_cast<double>(static_cast<float>(number)); };
    Value keys = Value::mapping({{"op", "unary"}, {"alpha", single(form.argument[1])}});
    if (form.curve == Curve::sigmoid && is_near(form.factor, {0, 1}) && form.argument[0] == 0) {
        return keys.set("fn", "swish");
    }
    const bool is_hard_sigmoid = form.curve == Curve::ramp && is_near(form.factor, {1}) && form.argument[0] == 0.5;
    return is_hard_sigmoid ? keys.set("fn", "hard_sigmoid").set("beta", 0.5) : Value();
}

}  // namespace

void recognise_activation(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if ((node.op() != "binary" && kind_of(node) != "reciprocal") || !has_float_result(graph, node)) {
        return;
    }
    const TensorId result = node.outputs[0];
    const double tolerance = coefficient_tolerance(graph.tensor(result).dtype);
    for (const TensorId x : possible_arguments(graph, result)) {
        int steps = most_activation_tensors;
        const MaybeForm form = form_of(graph, result, x, steps);
        if (Value keys = form ? keys_of_form(*form, tolerance) : Value(); keys.has("op")) {
            keys.set("shape", graph.tensor(result).shape);
            rewriter.replace(result, [&] { return emit(graph, keys, {x}); });
            return;
        }
    }
}

}  // namespace aclbench::fusion
