#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "ops/activation/activation.h"
#include "ops/spec/elementwise.h"
#include "ops/spec/keys.h"
#include "ops/spec/quantization.h"
#include "ops/spec/wide_data.h"

namespace aclbench::activation {
namespace {

constexpr double default_alpha = 0.01;

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"relu", "relu6",      "leaky_relu", "sigmoid",  "tanh",
                                                "gelu", "hard_swish", "silu",       "gelu_tanh"};
    return words;
}

void rules(const Problem& problem) {
    const double alpha = problem.params.at("alpha").real();
    require(std::fabs(alpha) <= highest_value(DType::f32), "alpha is {}, but must be a finite f32", alpha);
    require(is_float(problem.dtype()) || function_of(problem) <= Function::leaky_relu,
            "fn {} is not defined for {}; quantized types take relu, relu6 and leaky_relu",
            problem.params.at("fn").text(), dtype_name(problem.dtype()));
    std::for_each(problem.tensors.begin(), problem.tensors.end(), require_per_tensor_quantization);
}

void quantize(Problem& problem, Random& random) {
    TensorDesc& source = problem.tensors[0];
    TensorDesc& result = problem.tensors[1];
    // Coarse enough that inputs pass 6.
    quantize_if_unset(source, 0.08 + 0.03 * random.unit(), random);
    const RealRange input = real_range(source);
    const Function function = function_of(problem);
    const double leak = function == Function::leaky_relu ? input.low * alpha_of(problem) : 0;
    const double high = function == Function::relu6 ? 7 : std::max({0.95 * input.high, leak, 0.1 * -input.low});
    if (result.quant.scales.empty() && random.chance(0.3) && result.dtype == source.dtype) {
        result.quant = source.quant;
    }
    // Room below 0 shows an output that is clamped to the type's limit and not to the zero point.
    quantize_to_hold(result, {std::min(leak, -high / 8), high}, random);
    set_requantization(problem, double{source.quant.scale()} / result.quant.scale());
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType dtype = narrowest_type(problem);
    if (is_quantized(dtype)) {
        return {{{"full-range", {full_range(dtype)}}}};
    }
    const double huge = 60000 / std::max(1.0, std::fabs(double{alpha_of(problem)}));
    auto [lowest, highest] = wide_exponents(dtype);
    if (const double alpha = std::fabs(alpha_of(problem)); alpha > 0 && !has_short_range(dtype)) {
        lowest = std::clamp(-120.0 - std::ilogb(alpha), lowest, 0.0);
        highest = std::clamp(120.0 - std::ilogb(alpha), 4.0, highest);
    }
    if (function_of(problem) == Function::gelu_tanh) {
        highest = std::min(highest, 40.0);  // Its formula cubes x.
    }
    // An unguarded exp(x) overflows at 88, and exp(2x) at 44.
    return {{{"normal", {{Kind::normal, 0, 2}}},
             {"large", {{Kind::either_sign, 5, 120}}},
             {"wide", {{Kind::uniform, -10, 10}}},
             {"huge", {{Kind::either_sign, huge / 100, huge}}}},
            {{"mixed-scale", {any_scale(lowest, highest)}, {.needs_f32_range = true}},
             {"near-limit", {any_scale(highest - 3, highest)}, {.needs_f32_range = true}}}};
}

std::string title(const Problem& problem) {
    const bool leaky = function_of(problem) == Function::leaky_relu;
    return fmt::format("{}{} {}", problem.params.at("fn").text(), leaky ? fmt::format("({})", alpha_of(problem)) : "",
                       problem.tensors[0].shape_text());
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    const std::string& function = function_words()[random.between(0, is_float(dtype) ? 6 : 2)];
    Value keys = Value::mapping({{"fn", function}, {"shape", random.full_shape(random.rank(), max_steps / 8)}});
    // A slope above 1 or below 0 breaks max(x, alpha * x).
    keys.set("alpha", function == "leaky_relu" ? random.pick({0.01, 0.1, 0.2, 0.3, 0.0, 1.5, -0.4}) : default_alpha);
    return keys;
}

}  // namespace

Function function_of(const Problem& problem) {
    return static_cast<Function>(word_index(problem.params.at("fn"), function_words()));
}

float alpha_of(const Problem& problem) {
    return static_cast<float>(problem.params.at("alpha").real());
}

MapConstants constants_of(const Problem& problem) {
    const TensorDesc& dst = problem.output();
    const Function function = function_of(problem);
    const float limit = function == Function::relu6 ? usable_factor(6.0 / dst.quant.scale()) : INFINITY;
    return {.a = byte_coding(problem.tensors[0], scale_ratio(problem.tensors[0], dst)),
            .dst = byte_coding(dst),
            .function = static_cast<uint32_t>(function),
            .parameter = function == Function::leaky_relu ? alpha_of(problem)
                         : function == Function::silu     ? 1
                                                          : limit};
}

Operator schema() {
    Key function = function_key(function_words(), {"function", "activation", "alg", "mode"});
    function.later_words = {"silu", "gelu_tanh"};
    return {.name = "activation",
            .keys = {function,
                     shape_key(),
                     {.name = "alpha",
                      .kind = KeyKind::real,
                      .fallback = default_alpha,
                      .known_as = {"negative_slope", "slope"}}},
            .tensors = {{"src"}, {"dst", Role::output}},
            .dtypes = float_and_quantized_dtypes(),
            .can_run_in_place = true,
            .real_layers =
                {"fn: relu, shape: [[1, 64, 112, 112], [1, 96, 28, 28], [1, 197, 3072], [1, 1, 11008], [32, 1280]]"},
            .reference = {.compute = reference, .independent_axes = every_aligned_axis},
            .resolve =
                [](Value& keys) {
                    keys.set("alpha", keys.at("fn").is_word("leaky_relu") ? keys.at("alpha") : default_alpha);
                },
            .rules = rules,
            .quantize = quantize,
            .data_recipes = data_recipes,
            .flops = flops_per_output(1),
            .title = title,
            .generate = generate};
}

}  // namespace aclbench::activation
