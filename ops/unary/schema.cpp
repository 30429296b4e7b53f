#include <map>

#include "base/status.h"
#include "ops/spec/elementwise.h"
#include "ops/spec/integers.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"
#include "ops/unary/unary.h"

namespace aclbench::unary {
namespace {

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{
        "abs", "neg", "sign", "floor",    "ceil", "round", "square", "reciprocal", "sqrt",         "exp", "log",
        "sin", "cos", "erf",  "softplus", "mish", "swish", "elu",    "selu",       "hard_sigmoid", "clip"};
    return words;
}

constexpr std::array<const char*, 2> coefficient_names{"alpha", "beta"};

/// One for each coefficient that the function has.
std::vector<double> defaults_of(const Value& keys) {
    static const std::map<std::string, std::vector<double>> defaults{
        {"swish", {1}}, {"elu", {1}}, {"selu", {1.6732632, 1.050701}}, {"hard_sigmoid", {0.2, 0.5}}, {"clip", {0, 1}}};
    const auto found = defaults.find(keys.at("fn").text());
    return found != defaults.end() ? found->second : std::vector<double>{};
}

void resolve(Value& keys) {
    const std::vector<double> defaults = defaults_of(keys);
    for (size_t index = 0; index < coefficient_names.size(); ++index) {
        const Value* given = keys.find(coefficient_names[index]);
        if (given != nullptr && (index >= defaults.size() || given->real() == defaults[index])) {
            keys.erase(coefficient_names[index]);
        }
    }
}

void add_parameters(Problem& problem) {
    std::vector<double> defaults = defaults_of(problem.keys);
    defaults.resize(coefficient_names.size());
    for (size_t index = 0; index < coefficient_names.size(); ++index) {
        const Value* given = problem.keys.find(coefficient_names[index]);
        problem.params.erase(coefficient_names[index]);
        problem.params.set(coefficient_names[index], given != nullptr ? given->real() : defaults[index]);
    }
}

void rules(const Problem& problem) {
    for (const char* name : coefficient_names) {
        require(std::isfinite(coefficient(problem, name)), "{} is {}, but must be a finite f32", name,
                problem.params.at(name).real());
    }
    require(is_float(problem.dtype()) || function_of(problem) <= Function::sign,
            "fn {} is not defined for {}; integers take abs, neg and sign", problem.params.at("fn").text(),
            dtype_name(problem.dtype()));
}

/// The exponents of two between which the function's results stay normal in f32.
WideExponents domain_of(Function function, DType dtype) {
    const auto [tiny, huge] = wide_exponents(dtype);
    switch (function) {
        case Function::square:
            return {std::max(tiny, -60.0), std::min(huge, 60.0)};
        case Function::exp:
            return {tiny, std::min(huge, 6.0)};
        case Function::sin:
        case Function::cos:
            return {tiny, std::min(huge, 17.0)};  // The angles of a long sequence's rotary embedding.
        default:
            return {tiny, std::min(huge, 110.0)};
    }
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType dtype = narrowest_type(problem);
    if (is_integer(dtype)) {
        // The lowest value of a signed type has no negation.
        return {.usual = {{"small-integer", {integers_up_to(dtype, 5)}},
                          {"large", {integers_up_to(dtype, highest_value(dtype))}},
                          {"near-limit", {close_integers(dtype, highest_value(dtype))}}},
                .special = {{"overflowing", {Distribution{}}}}};
    }
    const Function function = function_of(problem);
    const auto [tiny, huge] = domain_of(function, dtype);
    DataRecipes recipes{{{"normal", {{Kind::normal, 0, 2}}},
                         {"large", {{Kind::either_sign, 5, function == Function::exp ? 80.0 : 120.0}}},
                         {"wide", {{Kind::uniform, -10, 10}}}},
                        {{"mixed-scale", {any_scale(tiny, huge)}, {.needs_f32_range = true}},
                         {"near-limit", {any_scale(huge - 3, huge)}, {.needs_f32_range = true}}}};
    if (function >= Function::floor && function <= Function::round) {
        // Half of these lie midway between two whole numbers.
        const double bits = precision_bits(problem.dtype());
        recipes.usual.push_back({"tied", {any_scale(bits - 2, bits - 1)}});
    }
    for (std::vector<DataRecipe>* sets : {&recipes.usual, &recipes.wide}) {
        for (DataRecipe& recipe : *sets) {
            recipe.inputs[0].positive = function == Function::sqrt || function == Function::log;
        }
    }
    return recipes;
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    const int64_t last = is_float(dtype) ? std::ssize(function_words()) - 1 : static_cast<int64_t>(Function::sign);
    Value keys = Value::mapping({{"fn", function_words()[random.between(0, last)]},
                                 {"shape", random.full_shape(random.rank(), max_steps / 8)}});
    if (random.chance(0.7)) {
        keys.set("alpha", random.pick({0.125, 0.3, 1.702, -0.5})).set("beta", random.pick({0.6, 2.0, 0.25}));
    }
    return keys;
}

}  // namespace

Function function_of(const Problem& problem) {
    return static_cast<Function>(word_index(problem.params.at("fn"), function_words()));
}

float coefficient(const Problem& problem, std::string_view name) {
    return static_cast<float>(problem.params.at(name).real());
}

Operator schema() {
    return {
        .name = "unary",
        .known_as = {"sqrt", "erf", "clip", "clamp", "softplus"},
        .keys = {function_key(function_words()),
                 shape_key(),
                 {.name = "alpha", .kind = KeyKind::real, .optional = true, .known_as = {"min"}},
                 {.name = "beta", .kind = KeyKind::real, .optional = true, .known_as = {"max", "gamma"}}},
        .tensors = {{"src"}, {"dst", Role::output}},
        .dtypes = joined(float_dtypes(), {DType::s8, DType::s16, DType::s32, DType::s64}),
        .can_run_in_place = true,
        .converts_types = true,
        .real_layers = {"fn: [erf, square], shape: [[1, 128, 3072], [1, 197, 768]]", "fn: sqrt, shape: [1, 197, 1]"},
        .reference = {.compute = reference, .independent_axes = every_aligned_axis, .is_exact = has_integer_type},
        .resolve = resolve,
        .add_parameters = add_parameters,
        .rules = rules,
        .data_recipes = data_recipes,
        .flops = flops_per_output(1),
        .generate = generate};
}

}  // namespace aclbench::unary
