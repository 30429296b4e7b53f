#include <algorithm>

#include "base/status.h"
#include "base/text.h"
#include "ops/binary/binary.h"
#include "ops/spec/elementwise.h"
#include "ops/spec/integers.h"
#include "ops/spec/keys.h"
#include "ops/spec/quantization.h"
#include "ops/spec/wide_data.h"

namespace aclbench::binary {
namespace {

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"add",   "sub",  "mul", "div", "min", "max", "pow",
                                                "prelu", "fmod", "mod", "and", "or",  "xor"};
    return words;
}

constexpr int released_words = 6;

std::vector<std::string> words_for(DType dtype) {
    const std::vector<std::string>& all = function_words();
    if (is_quantized(dtype)) {
        return {"add", "mul"};
    }
    if (dtype == DType::boolean) {
        return {"and", "or", "xor"};
    }
    return {all.begin(), is_float(dtype) ? all.begin() + static_cast<int>(Function::mod) : all.end()};
}

/// Results that do not fit the type occur only in the special sets, and no divisor is 0.
DataRecipes integer_recipes(Function function, DType dtype) {
    using Kind = Distribution::Kind;
    const double high = highest_value(dtype);
    const Distribution bits{};
    const Distribution small = integers_up_to(dtype, 11, Kind::nonzero);
    const std::vector<DataRecipe> overflowing{{"overflowing", {bits, bits}}};
    switch (function) {
        case Function::add:
        case Function::sub: {
            const Distribution half = integers_up_to(dtype, high / 2);
            const Distribution upper = close_integers(dtype, high / 2);
            const Distribution lower = close_integers(dtype, high / 4);
            const bool may_be_negative = lowest_value(dtype) < 0 || function == Function::add;
            return {
                .usual = {{"small-integer", {may_be_negative ? small : Distribution{Kind::integers, 11, 40}, small}},
                          {"large", {may_be_negative ? half : upper, integers_up_to(dtype, high / 4)}},
                          {"close", {upper, lower}}},
                .special = overflowing};
        }
        case Function::mul:
        case Function::prelu: {
            const Distribution root = integers_up_to(dtype, std::sqrt(high) - 1);
            return {.usual = {{"small-integer", {small, small}}, {"large", {root, root}}}, .special = overflowing};
        }
        case Function::div:
        case Function::fmod:
        case Function::mod:
            return {{{"small-integer", {integers_up_to(dtype, 100), small}},
                     {"large", {integers_up_to(dtype, high), integers_up_to(dtype, std::sqrt(high), Kind::nonzero)}},
                     {"near-limit", {close_integers(dtype, high), small}}}};
        case Function::pow: {
            const Distribution exponents{Kind::integers, 0, std::floor(std::log(high) / std::log(3))};
            return {.usual = {{"small-integer", {integers_up_to(dtype, 3), exponents}},
                              {"large", {integers_up_to(dtype, std::sqrt(high) - 1), {Kind::integers, 0, 2}}}},
                    .special = {{"overflowing", {small, integers_up_to(dtype, 70)}}}};
        }
        default:
            return {
                {{"random-bit", {bits, bits}}, {"close", {close_integers(dtype, high), close_integers(dtype, high)}}}};
    }
}

DataRecipes power_recipes(DType dtype) {
    using Kind = Distribution::Kind;
    const Distribution exponents{Kind::uniform, -3, 3};
    Distribution bases = has_short_range(dtype) ? any_scale(-6, 8) : any_scale(-35, 35);
    bases.positive = true;
    // A negative base has a power only if the exponent is whole.
    return {{{"positive", {{Kind::uniform, 0.25, 4}, exponents}},
             {"whole-exponent", {{Kind::either_sign, 0.5, 3}, {Kind::integers, -4, 5}}}},
            {{"mixed-scale", {bases, exponents}, {.needs_f32_range = true}}}};
}

std::vector<DataRecipe> wide_recipes(Function function, DType dtype) {
    const auto [tiny, huge] = wide_exponents(dtype);
    // A product's exponent is the sum of its factors'. In f16 it may pass the type's range, but never f32's.
    const double share = has_short_range(dtype) ? 1 : 0.5;
    const bool product = function == Function::mul || function == Function::prelu;
    const bool scales = product || function == Function::div || function == Function::fmod;
    const Distribution anything = scales ? any_scale(share * tiny, share * huge) : any_scale(tiny, huge);
    const Distribution smallest = any_scale(tiny, tiny + 4);
    const Distribution largest = any_scale(huge - 2, huge);
    std::vector<DataRecipe> recipes{{"mixed-scale", {anything, anything}},
                                    {"tiny", {smallest, product ? largest : smallest}},
                                    {"huge", {largest, product ? any_scale(-2, 2) : largest}}};
    if (function == Function::max || function == Function::min) {
        const Distribution hidden = masked(dtype, -1, function == Function::max ? 1 : -1);
        recipes.push_back({"masked", {hidden, hidden}});
    }
    return recipes;
}

void rules(const Problem& problem) {
    const std::string& word = problem.params.at("fn").text();
    const std::vector<std::string> words = words_for(problem.dtype());
    require(std::ranges::count(words, word) > 0, "fn {} is not defined for {}; {}", word, dtype_name(problem.dtype()),
            is_quantized(problem.dtype()) ? "quantized types take add and mul" : "that type takes " + join(words));
    std::for_each(problem.tensors.begin(), problem.tensors.end(), require_per_tensor_quantization);
}

void quantize(Problem& problem, Random& random) {
    TensorDesc& a = problem.tensors[0];
    TensorDesc& b = problem.tensors[1];
    TensorDesc& result = problem.tensors[2];
    quantize_if_unset(a, random);
    quantize_if_unset(b, random);
    const RealRange x = real_range(a);
    const RealRange y = real_range(b);
    const bool product = function_of(problem) == Function::mul;
    // A little short of the whole range, so that a few outputs saturate.
    quantize_to_hold(result,
                     product ? RealRange{0.7 * std::min(x.low * y.high, x.high * y.low),
                                         0.7 * std::max(x.low * y.low, x.high * y.high)}
                             : RealRange{0.85 * (x.low + y.low), 0.85 * (x.high + y.high)},
                     random);
    set_requantization(problem, double{a.quant.scale()} * (product ? b.quant.scale() : 1) / result.quant.scale());
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType dtype = narrowest_type(problem);
    const double high = highest_value(dtype);
    if (is_quantized(dtype)) {
        const Distribution any_b = full_range(problem.tensors[1].dtype);
        return {{{"full-range", {full_range(dtype), any_b}}, {"extreme", {{Kind::integers, high - 3, high}, any_b}}}};
    }
    const Function function = function_of(problem);
    if (is_integer(dtype) || function == Function::pow) {
        return is_integer(dtype) ? integer_recipes(function, dtype) : power_recipes(dtype);
    }
    const Distribution normal{Kind::normal, 0, 1};
    const Distribution moderate{Kind::either_sign, 0.25, 4};
    const Distribution whole{Kind::nonzero, -11, 11};
    const Distribution large{Kind::either_sign, high / 64, high / 8};
    const bool scales = function == Function::mul || function == Function::div || function == Function::prelu;
    return {{{"normal", {normal, function == Function::div ? moderate : normal}},
             {"small-integer", {whole, whole}, {.exact_bits = function == Function::div ? 0 : 24}},
             {"large", {large, scales ? moderate : large}}},
            wide_recipes(function, dtype)};
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    std::vector<std::string> words = words_for(dtype);
    words.resize(is_float(dtype) ? released_words : words.size());
    return with_broadcast_shapes(Value::mapping({{"fn", random.pick(words)}}), random, max_steps);
}

}  // namespace

Function function_of(const Problem& problem) {
    return static_cast<Function>(word_index(problem.params.at("fn"), function_words()));
}

bool has_integers(const Problem& problem) {
    return is_integer(problem.dtype());
}

MapConstants constants_of(const Problem& problem) {
    const TensorDesc& a = problem.tensors[0];
    const TensorDesc& b = problem.tensors[1];
    const TensorDesc& dst = problem.output();
    const Function function = function_of(problem);
    const bool product = function == Function::mul;
    const double a_factor = scale_ratio(a, dst) * (product ? b.quant.scale() : 1);
    const double b_factor = product ? 1 : scale_ratio(b, dst);
    // Terms that cancel must each be known to a fraction of the output's step.
    require(std::min(a_factor, b_factor) <= 4096, "the scales of a and b are both over 4096 times that of dst");
    return {byte_coding(a, a_factor), byte_coding(b, b_factor), byte_coding(dst), static_cast<uint32_t>(function)};
}

Operator schema() {
    Key function = function_key(function_words());
    function.later_words.assign(function.words.begin() + released_words, function.words.end());
    const std::vector<DType> later_dtypes = joined(integer_dtypes(), {DType::boolean});
    return {.name = "binary",
            .keys = {function,
                     {.name = "shape", .kind = KeyKind::shape, .known_as = {"shape_a"}},
                     other_shape_key("shape_b")},
            .tensors = {{"a"}, {"b"}, {"dst", Role::output}},
            .dtypes = joined(float_and_quantized_dtypes(), later_dtypes),
            .later_dtypes = later_dtypes,
            .can_run_in_place = true,
            .real_layers = {"fn: add, shape: [[1, 256, 56, 56], [1, 197, 768]]",
                            "fn: mul, shape: [1, 96, 28, 28], shape_b: [[1, 96, 1, 1], [1]]",
                            "fn: add, shape: [2, 197, 768], shape_b: [[768], [2, 197, 1]]",
                            "fn: add, shape: [2, 12, 128, 128], shape_b: [[2, 1, 1, 128], [1, 1, 128, 128]]"},
            .reference = {.compute = reference, .independent_axes = every_aligned_axis, .is_exact = has_integer_type},
            .resolve = drop_repeated_shapes,
            .output_shapes = broadcast_output,
            .rules = rules,
            .quantize = quantize,
            .data_recipes = data_recipes,
            .flops = flops_per_output(1),
            .title = broadcast_title,
            .generate = generate};
}

}  // namespace aclbench::binary
