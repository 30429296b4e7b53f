// The operators that compute each element from one element of each input.

#include <algorithm>
#include <cmath>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"
#include "op/reference_job.h"

namespace aclbench {
namespace {

Dims elementwise_shape(const Dims& shape) {
    return shape.empty() || std::ssize(shape) > max_rank ? Dims{element_count(shape)} : shape;
}

/// No operator takes f64, but exporters use it for arithmetic on sizes. References work in doubles, so constants get
/// their exact result from the reference of the same case in f32.
TensorId emit_or_fold(Step& step, const Value& keys, std::vector<TensorId> inputs) {
    Graph& graph = step.graph();
    const auto is_f64_constant = [&](TensorId id) {
        return step.dtype_of(id) == DType::f64 && !graph.tensor(id).varies;
    };
    if (keys.at("op").is_word("cast") || !std::ranges::all_of(inputs, is_f64_constant)) {
        return step.emit(keys, inputs);
    }
    std::vector<std::vector<double>> operands;
    for (TensorId& input : inputs) {
        operands.push_back(graph.numbers(input));
        input = step.cast(input, DType::f32);
    }
    const Dims shape = step.shape_of(step.emit(keys, inputs));
    const Case narrow = graph.case_of(graph.nodes().back());
    std::vector<double> numbers(element_count(shape));
    std::vector<float> bounds(numbers.size());
    Items truths(numbers.size());
    if (!numbers.empty()) {
        narrow.op->reference.compute(
            {narrow.problem, {}, {operands.begin(), operands.end()}, {{truths, numbers, bounds}}});
    }
    return narrow.problem.output().dtype == DType::boolean
               ? graph.add_constant("", DType::boolean, shape, [truths] { return truths; })
               : graph.add_numbers(DType::f64, shape, numbers);
}

TensorId emit_on_each(Step& step, const char* op, TensorId input, const std::vector<Value::Entry>& own_keys) {
    Value keys = Value::mapping(own_keys);
    keys.set("op", op).set("shape", elementwise_shape(step.shape_of(input)));
    return step.reshaped(emit_or_fold(step, keys, {input}), step.shape_of(input));
}

TensorId emit_broadcast(Step& step, Value keys, const std::vector<TensorId>& inputs) {
    std::vector<Dims> shapes;
    std::ranges::transform(inputs, std::back_inserter(shapes), [&](TensorId id) { return step.shape_of(id); });
    const std::vector<Dims> merged = merge_broadcast_axes(shapes);
    constexpr std::array<const char*, 3> names{"shape", "shape_b", "shape_condition"};
    for (size_t index = 0; index < inputs.size(); ++index) {
        keys.set(names.at(index), raised_to_rank(merged[index], 1));
    }
    return step.reshaped(emit_or_fold(step, keys, inputs), broadcast_shape(shapes));
}

TensorId emit_pair(Step& step, const char* op, const char* function, TensorId a, TensorId b) {
    require(step.dtype_of(a) == step.dtype_of(b), "its inputs have the types {} and {}", dtype_name(step.dtype_of(a)),
            dtype_name(step.dtype_of(b)));
    return emit_broadcast(step, Value::mapping({{"op", op}, {"fn", function}}), {a, b});
}

TensorId emit_binary(Step& step, const char* function, TensorId a, TensorId b) {
    return emit_pair(step, "binary", function, a, b);
}

TensorId emit_with_number(Step& step, const char* function, TensorId a, double number) {
    return emit_binary(step, function, a, step.scalar(step.dtype_of(a), number));
}

void set_function_of_input(Step& step, const char* op, const std::vector<Value::Entry>& keys) {
    step.set_output(0, emit_on_each(step, op, step.input(0), keys));
}

/// Applies `function` to the inputs from left to right. Sum, Min and Max can have any number of them.
TensorId chain_inputs(Step& step, const char* function) {
    TensorId result = step.input(0);
    for (size_t index = 1; index < step.input_count(); ++index) {
        result = emit_binary(step, function, result, step.input(index));
    }
    return result;
}

bool is_constant_number(const Step& step, size_t index) {
    return step.is_constant(index) && step.count(index) == 1 && step.rank(index) <= step.rank(0);
}

void translate_pow(Step& step) {
    const DType dtype = step.dtype(0);
    const auto power_in = [&](DType type) {
        return step.cast(emit_binary(step, "pow", step.cast(step.input(0), type), step.cast(step.input(1), type)),
                         dtype);
    };
    if (is_float(dtype) && is_constant_number(step, 1) && step.input_number(1) == 2) {
        set_function_of_input(step, "unary", {{"fn", "square"}});
    } else if (dtype == step.dtype(1)) {
        step.set_output(0, power_in(dtype));
    } else if (is_float(dtype) || !is_float(step.dtype(1))) {
        step.set_output(0, power_in(is_float(dtype) ? DType::f32 : DType::s64));
    } else {
        // A float power may fall just short of the whole number, and would then be cut to the one below.
        const TensorId is_whole = step.call("Equal", {step.input(1), step.call("Floor", {step.input(1)})});
        step.set_output(0, step.call("Where", {is_whole, power_in(DType::s64), power_in(DType::f32)}));
    }
}

void translate_clip(Step& step) {
    const DType dtype = step.dtype(0);
    std::array<std::optional<TensorId>, 2> limits;
    std::array<double, 2> numbers{-HUGE_VAL, HUGE_VAL};
    bool are_numbers = is_float(dtype);
    for (size_t side = 0; side < 2; ++side) {
        const char* name = side == 0 ? "min" : "max";
        limits[side] = step.has(name) ? step.scalar(dtype, step.real(name)) : step.optional_input(side + 1);
        if (const std::optional<TensorId> given = limits[side]) {
            limits[side] = step.reshaped(*given, {});
            are_numbers = are_numbers && !step.graph().tensor(*given).varies;
            numbers[side] = are_numbers ? step.graph().numbers(*given)[0] : 0;
        }
    }
    const auto [low, high] = numbers;
    if (are_numbers && low == 0 && (high == 6 || high == HUGE_VAL)) {
        return set_function_of_input(step, "activation", {{"fn", high == 6 ? "relu6" : "relu"}});
    }
    if (are_numbers && std::isfinite(low) && std::isfinite(high)) {
        return set_function_of_input(step, "unary", {{"fn", "clip"}, {"alpha", low}, {"beta", high}});
    }
    TensorId result = step.input(0);
    for (size_t side = 0; side < 2; ++side) {
        if (const std::optional<TensorId> limit = limits[side]) {
            result = emit_binary(step, side == 0 ? "max" : "min", result, *limit);
        }
    }
    step.set_output(0, result);
}

void translate_relu(Step& step) {
    step.set_output(0, is_float(step.dtype(0)) ? emit_on_each(step, "activation", step.input(0), {{"fn", "relu"}})
                                               : emit_with_number(step, "max", step.input(0), 0));
}

void translate_gelu(Step& step) {
    const std::string form = step.text("approximate", "none");
    require(form == "none" || form == "tanh", "its approximation '{}' is unknown", form);
    set_function_of_input(step, "activation", {{"fn", form == "tanh" ? "gelu_tanh" : "gelu"}});
}

void translate_swish(Step& step) {
    if (const double alpha = step.real("alpha", 1); alpha == 1) {
        set_function_of_input(step, "activation", {{"fn", "silu"}});
    } else {
        set_function_of_input(step, "unary", {{"fn", "swish"}, {"alpha", alpha}});
    }
}

void translate_celu(Step& step) {
    const double alpha = step.real("alpha", 1);
    const TensorId scaled = emit_with_number(step, "div", step.input(0), alpha);
    require(alpha > 0, "its alpha is {}, and only a positive one is supported", alpha);
    step.set_output(0, emit_on_each(step, "unary", scaled, {{"fn", "selu"}, {"alpha", 1.0}, {"beta", alpha}}));
}

/// Abs and Sign are also defined for unsigned types, for which `unary` is not.
void translate_magnitude(Step& step) {
    const bool is_sign = step.type() == "Sign";
    if (lowest_value(step.dtype(0)) < 0) {
        set_function_of_input(step, "unary", {{"fn", is_sign ? "sign" : "abs"}});
    } else {
        step.set_output(0, is_sign ? emit_with_number(step, "min", step.input(0), 1) : step.input(0));
    }
}

void translate_is_inf(Step& step) {
    const bool negative = step.flag("detect_negative", true);
    const bool positive = step.flag("detect_positive", true);
    // One f8 type has no infinity to compare with.
    const TensorId x = is_f8(step.dtype(0)) ? step.cast(step.input(0), DType::f16) : step.input(0);
    const double wanted = positive ? HUGE_VAL : negative ? -HUGE_VAL : NAN;
    step.set_output(0, step.call("Equal", {negative && positive ? step.call("Abs", {x}) : x,
                                           step.scalar(step.dtype_of(x), wanted)}));
}

void translate_cast(Step& step) {
    const DType to = step.type() == "Cast" ? step.element_type("to") : step.dtype(1);
    const bool saturate = step.flag("saturate", true);
    step.ignore("round_mode");  // It concerns only the type float8e8m0.
    step.set_output(0, to == step.dtype(0) ? step.input(0)
                                           : emit_on_each(step, "cast", step.input(0),
                                                          {{"to", dtype_name(to)}, {"saturate", saturate}}));
}

void translate_batch_norm(Step& step) {
    require(!step.flag("training_mode"), "it is in training mode");
    require(step.flag("spatial", true), "it has statistics for each position, and not for each channel");
    step.ignore("momentum");
    Dims shape = step.shape(0);
    if (shape.size() < 2) {
        shape = {step.count(0), 1};
    } else if (std::ssize(shape) > max_rank) {
        shape = {shape[0], shape[1], count_between(shape, 2, step.rank(0))};
    }
    const Value keys =
        Value::mapping({{"op", "batch_norm"}, {"shape", shape}, {"epsilon", step.real("epsilon", 1e-5)}});
    step.set_output(0, step.emit(keys, {step.input(0), step.input(1), step.input(2), step.input(3), step.input(4)}),
                    step.shape(0));
}

/// Until opset 7, `axis` said where the axes of the second input start among those of the first.
TensorId second_operand(Step& step) {
    Dims shape = step.shape(1);
    if (step.opset() < 7 && step.flag("broadcast") && step.has("axis")) {
        const int64_t rank = step.rank(0) - resolved_axis(step.integer("axis"), step.rank(0));
        shape.resize(std::max(step.rank(1), rank), 1);
    }
    return step.reshaped(step.input(1), shape);
}

using Words = std::initializer_list<std::pair<const char*, const char*>>;

void add_functions_of_two(Translations& table, const char* op, Words words) {
    for (const auto& word : words) {
        table[word.first] = [op, function = word.second](Step& step) {
            step.set_output(0, emit_pair(step, op, function, step.input(0), second_operand(step)));
        };
    }
}

/// An attribute, the key that it becomes, and its default.
struct Coefficient {
    const char* attribute;
    const char* key;
    double fallback;
};

void add_functions_of_one(Translations& table, const char* op, Words words,
                          const std::vector<Coefficient>& coefficients = {}) {
    for (const auto& word : words) {
        table[word.first] = [op, function = word.second, coefficients](Step& step) {
            std::vector<Value::Entry> keys{{"fn", function}};
            for (const Coefficient& coefficient : coefficients) {
                keys.emplace_back(coefficient.key, step.real(coefficient.attribute, coefficient.fallback));
            }
            set_function_of_input(step, op, keys);
        };
    }
}

}  // namespace

Translations elementwise_translations() {
    Translations table{
        {"Pow", translate_pow},       {"Clip", translate_clip},      {"Relu", translate_relu},
        {"Gelu", translate_gelu},     {"Swish", translate_swish},    {"Celu", translate_celu},
        {"Abs", translate_magnitude}, {"Sign", translate_magnitude}, {"IsInf", translate_is_inf},
        {"Cast", translate_cast},     {"CastLike", translate_cast},  {"BatchNormalization", translate_batch_norm}};
    table["Sum"] = [](Step& step) { step.set_output(0, chain_inputs(step, "add")); };
    table["Min"] = [](Step& step) { step.set_output(0, chain_inputs(step, "min")); };
    table["Max"] = [](Step& step) { step.set_output(0, chain_inputs(step, "max")); };
    table["Mean"] = [](Step& step) {
        step.set_output(
            0, emit_with_number(step, "div", chain_inputs(step, "add"), static_cast<double>(step.input_count())));
    };
    table["Mod"] = [](Step& step) {
        step.set_output(0, emit_binary(step, step.flag("fmod") ? "fmod" : "mod", step.input(0), step.input(1)));
    };
    table["Not"] = table["BitwiseNot"] = [](Step& step) {
        const double all_ones = lowest_value(step.dtype(0)) < 0 ? -1 : HUGE_VAL;
        step.set_output(0, emit_with_number(step, "xor", step.input(0), all_ones));
    };
    table["IsNaN"] = [](Step& step) {
        step.set_output(0, emit_pair(step, "comparison", "not_equal", step.input(0), step.input(0)));
    };
    table["Softsign"] = [](Step& step) {
        const TensorId divisor = emit_with_number(step, "add", step.call("Abs", {step.input(0)}), 1);
        step.set_output(0, emit_binary(step, "div", step.input(0), divisor));
    };
    table["Where"] = [](Step& step) {
        step.set_output(
            0, emit_broadcast(step, Value::mapping({{"op", "where"}}), {step.input(1), step.input(2), step.input(0)}));
    };
    add_functions_of_two(table, "binary",
                         {{"Add", "add"},
                          {"Sub", "sub"},
                          {"Mul", "mul"},
                          {"Div", "div"},
                          {"PRelu", "prelu"},
                          {"And", "and"},
                          {"Or", "or"},
                          {"Xor", "xor"},
                          {"BitwiseAnd", "and"},
                          {"BitwiseOr", "or"},
                          {"BitwiseXor", "xor"}});
    add_functions_of_two(table, "comparison",
                         {{"Equal", "equal"},
                          {"Less", "less"},
                          {"LessOrEqual", "less_or_equal"},
                          {"Greater", "greater"},
                          {"GreaterOrEqual", "greater_or_equal"}});
    add_functions_of_one(table, "activation", {{"Sigmoid", "sigmoid"}, {"Tanh", "tanh"}, {"HardSwish", "hard_swish"}});
    add_functions_of_one(table, "activation", {{"LeakyRelu", "leaky_relu"}}, {{"alpha", "alpha", 0.01}});
    add_functions_of_one(table, "unary",
                         {{"Neg", "neg"},
                          {"Floor", "floor"},
                          {"Ceil", "ceil"},
                          {"Round", "round"},
                          {"Reciprocal", "reciprocal"},
                          {"Sqrt", "sqrt"},
                          {"Exp", "exp"},
                          {"Log", "log"},
                          {"Sin", "sin"},
                          {"Cos", "cos"},
                          {"Erf", "erf"},
                          {"Softplus", "softplus"},
                          {"Mish", "mish"}});
    add_functions_of_one(table, "unary", {{"Elu", "elu"}}, {{"alpha", "alpha", 1}});
    add_functions_of_one(table, "unary", {{"Selu", "selu"}},
                         {{"alpha", "alpha", 1.6732632}, {"gamma", "beta", 1.050701}});
    add_functions_of_one(table, "unary", {{"HardSigmoid", "hard_sigmoid"}},
                         {{"alpha", "alpha", 0.2}, {"beta", "beta", 0.5}});
    return table;
}

}  // namespace aclbench
