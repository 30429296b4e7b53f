#include "ops/spec/products.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "base/status.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/keys.h"
#include "ops/spec/quantization.h"
#include "ops/spec/wide_data.h"

namespace aclbench {
namespace {

/// Of quantized operands. It is wide enough that a few percent saturate, so both extremes occur.
constexpr double operand_deviation = 64;
/// Of quantized outputs, in steps.
constexpr double output_deviation = 32;

bool is_plain_byte(DType dtype) {
    return dtype == DType::u8 || dtype == DType::s8;
}

bool is_byte(DType dtype) {
    return is_plain_byte(dtype) || is_quantized(dtype);
}

Distribution around_zero_point(const TensorDesc& tensor) {
    if (is_plain_byte(tensor.dtype)) {
        return full_range(tensor.dtype);
    }
    return {Distribution::Kind::normal, static_cast<double>(tensor.quant.zero_point), operand_deviation};
}

struct Moments {
    double mean = 0;
    double mean_square = 0;
};

/// Of `stored - zero_point` under `around_zero_point`, which is lopsided if the zero point lies near an end.
Moments operand_moments(const TensorDesc& tensor) {
    // A binomial stands in for the normal: its weights are exact, so every platform derives the same scales.
    constexpr int trials = 16;
    const double low = lowest_value(tensor.dtype) - tensor.quant.zero_point;
    const double high = highest_value(tensor.dtype) - tensor.quant.zero_point;
    Moments moments;
    double weight = 1.0 / (1 << trials);
    for (int heads = 0; heads <= trials; ++heads) {
        const double value = std::clamp((2 * heads - trials) * operand_deviation / 4, low, high);
        moments.mean += weight * value;
        moments.mean_square += weight * value * value;
        weight = weight * (trials - heads) / (heads + 1);
    }
    return moments;
}

/// The root mean square of the integer sums.
double sum_spread(const Problem& problem, int64_t terms) {
    const Moments first = operand_moments(problem.tensors[0]);
    const Moments second = operand_moments(problem.tensors[1]);
    const auto count = static_cast<double>(terms);
    const double mean = first.mean * second.mean;
    return std::sqrt(count * first.mean_square * second.mean_square + count * (count - 1) * mean * mean);
}

/// Up to `distance` from the zero point, on the side that has more room.
Distribution beside_zero_point(const TensorDesc& tensor, double distance) {
    const double zero = tensor.quant.zero_point;
    const double low = lowest_value(tensor.dtype);
    const double high = highest_value(tensor.dtype);
    return high - zero >= zero - low
               ? Distribution{Distribution::Kind::integers, zero + 1, std::min(high, zero + distance)}
               : Distribution{Distribution::Kind::integers, std::max(low, zero - distance), zero - 1};
}

std::vector<DataRecipe> quantized_product_recipes(const Problem& problem, int64_t terms) {
    using Kind = Distribution::Kind;
    const TensorDesc& first = problem.tensors[0];
    const TensorDesc& second = problem.tensors[1];
    const double spread = sum_spread(problem, terms);
    const double bias_limit = std::min(std::round(spread / 2), 0x1p30);
    const Distribution bias{Kind::nonzero, -bias_limit, bias_limit};

    // Against the largest stored values, only an operand with a mean of zero keeps the outputs in range.
    const double zero = second.quant.zero_point;
    const double room = std::min(zero - lowest_value(second.dtype), highest_value(second.dtype) - zero);
    const Distribution balanced =
        room >= 32 ? Distribution{Kind::integers, zero - room, zero + room} : around_zero_point(second);
    const Distribution largest{Kind::integers, highest_value(first.dtype) - 15, highest_value(first.dtype)};

    const double distance = std::max(2.0, std::round(std::sqrt(5 * spread / static_cast<double>(terms))));
    return {{"full-range", {around_zero_point(first), around_zero_point(second), bias}},
            {"extreme", {largest, balanced, bias}},
            {"one-signed", {beside_zero_point(first, distance), beside_zero_point(second, distance), bias}}};
}

std::vector<DataRecipe> float_product_recipes(DType dtype, int64_t terms, bool clipped) {
    using Kind = Distribution::Kind;
    const auto count = static_cast<double>(terms);
    const Distribution normal{Kind::normal, 0, std::sqrt(3 / std::sqrt(count))};

    // Sums of products of integers up to r have a deviation of about sqrt(count) * r^2 / 2. Nearly all should stay
    // where the output type still tells neighbouring integers apart, and all partial sums where f32 does.
    const double distinct_up_to = clipped ? 12 : std::ldexp(1, precision_bits(dtype));
    const double square = std::min(distinct_up_to / (1.5 * std::sqrt(count)), 0x1p23 / count);
    const double limit = std::clamp(std::floor(std::sqrt(square)), 1.0, 5.0);
    const Distribution whole{Kind::nonzero, -limit, limit};

    const double largest_sum = clipped ? 8 : std::min(16384.0, highest_value(dtype) / 2);
    const double top = std::min(1.0, std::sqrt(largest_sum / count));
    const Distribution positive{Kind::uniform, top / 4, top};
    return {{"normal", {normal, normal, {Kind::normal, 0, 1}}},
            {"small-integer", {whole, whole, {Kind::nonzero, -4, 4}}, {.exact_bits = 24}},
            {"one-signed", {positive, positive, {Kind::uniform, 0.25, 1}}}};
}

std::vector<DataRecipe> wide_product_recipes(DType dtype, int64_t terms) {
    using Kind = Distribution::Kind;
    const bool half = has_short_range(dtype);
    // In f16 and f8, about a third of the huge sums lie beyond the type's range.
    const Distribution huge{Kind::normal, 0,
                            half ? std::sqrt(highest_value(dtype) / std::sqrt(static_cast<double>(terms))) : 0x1p48};
    const Distribution tiny = half ? any_scale(-9, -5) : any_scale(-50, -40);
    const Distribution anything = half ? any_scale(-14, 16) : any_scale(-50, 50);
    const DataTraits traits{.needs_f32_range = true};
    return {{"huge", {huge, huge, half ? any_scale(8, 15) : any_scale(90, 100)}, traits},
            {"tiny", {tiny, tiny, half ? any_scale(-14, -12) : any_scale(-95, -85)}, traits},
            {"mixed-scale",
             {anything, half ? any_scale(-14, 0) : anything, anything},
             {.uneven = true, .needs_f32_range = true}}};
}

std::vector<DataRecipe> narrow_product_recipes(int64_t terms, bool clipped, DType accumulator) {
    using Kind = Distribution::Kind;
    // Sums that relu6 would nearly always clip show little.
    std::vector<DataRecipe> recipes = narrow_sum_recipes(terms, accumulator, 1, clipped ? 16 : terms);
    for (DataRecipe& recipe : recipes) {
        Distribution dense = recipe.inputs.front();
        dense.density = 1;
        recipe.inputs.insert(recipe.inputs.end(), {dense, {Kind::integers, 0, 1}});
    }
    return recipes;
}

void require_per_channel_weights(const TensorDesc& weights) {
    require(weights.dtype == DType::qasymm8_signed, "{} is {}, but per_channel needs qasymm8_signed", weights.name,
            dtype_name(weights.dtype));
    const Quantization& quant = weights.quant;
    require(quant.scales.size() <= 1 || std::ssize(quant.scales) == weights.shape[0],
            "{} has {} scales, but per_channel needs one for each of the {} filters", weights.name, quant.scales.size(),
            weights.shape[0]);
    require(quant.zero_point == 0, "{} has a zero point of {}, but per_channel weights are symmetric", weights.name,
            quant.zero_point);
    for (const float scale : quant.scales) {
        require(scale > 0 && std::isfinite(scale), "{} has a scale of {}; scales are positive and finite", weights.name,
                scale);
    }
}

void require_product_types(const Problem& problem) {
    const auto require_that = [](bool holds, const TensorDesc& tensor, const char* rule) {
        if (!holds) {
            throw Refusal(fmt::format("{} is {}, but {}", tensor.name, dtype_name(tensor.dtype), rule));
        }
    };
    const auto is_real = [](const TensorDesc& tensor) { return is_float(tensor.dtype) && tensor.dtype != DType::f64; };
    const TensorDesc& first = problem.tensors[0];
    const TensorDesc& second = problem.tensors[1];
    const TensorDesc& bias = problem.inputs().back();
    const TensorDesc& dst = problem.output();
    const bool has_bias = problem.flag("has_bias");
    if (is_plain_byte(first.dtype)) {
        require_that(is_plain_byte(second.dtype), second, "u8 and s8 multiply only each other");
        require_that(dst.dtype == DType::s32 || dst.dtype == DType::f32, dst,
                     "u8 and s8 have no scale, so their product is s32 or f32");
    } else if (is_quantized(first.dtype)) {
        require_that(is_quantized(second.dtype), second, "a quantized first operand needs a quantized second one");
        require_that(is_quantized(dst.dtype) || dst.dtype == DType::s32 || is_real(dst), dst,
                     "a quantized product is quantized, s32 or a float of up to 32 bits");
    } else {
        require_that(is_real(first) || is_block_type(first.dtype), first,
                     "an operand is a float of up to 32 bits, an 8-bit integer or a block type");
        require_that(is_real(second) || is_block_type(second.dtype) || is_quantized(second.dtype), second,
                     "floats multiply floats of up to 32 bits, quantized types and block types");
        require_that(!is_block_type(dst.dtype) || dst.dtype != first.dtype, dst,
                     "no product is stored in blocks; make the weights the second operand, or give dst a type too");
        require_that(is_real(dst), dst, "a product of floats is a float of up to 32 bits");
        require_that(!has_bias || is_real(bias), bias, "the bias of a product of floats is a float of up to 32 bits");
    }
    require_that(!has_bias || !is_byte(first.dtype) || bias.dtype == DType::s32, bias,
                 "the bias of an 8-bit product is s32");
}

/// Exact sums and counts of terms cannot be arranged where an operand is not drawn element by element, or is scaled.
void fit_to_packed_operands(const Problem& problem, DataRecipes& recipes) {
    const TensorDesc& second = problem.tensors[1];
    if (is_quantized(second.dtype)) {
        recipes.wide.clear();
    }
    if (is_block_type(problem.dtype())) {
        recipes.narrow.clear();
    }
    for (std::vector<DataRecipe>* group : {&recipes.usual, &recipes.wide, &recipes.narrow}) {
        for (DataRecipe& recipe : *group) {
            recipe.traits.exact_bits = 0;
            recipe.inputs[1] = is_quantized(second.dtype) ? around_zero_point(second) : recipe.inputs[1];
        }
    }
}

void quantize_bias(TensorDesc& bias, const TensorDesc& first, const TensorDesc& second) {
    const Quantization given = bias.quant;
    bias.quant = {second.quant.scales, 0};
    for (float& scale : bias.quant.scales) {
        scale *= first.quant.scale();
    }
    bool agrees =
        given.zero_point == 0 && (given.scales.size() <= 1 || given.scales.size() == bias.quant.scales.size());
    for (int64_t index = 0; agrees && !given.scales.empty() && index < std::ssize(bias.quant.scales); ++index) {
        agrees = std::fabs(given.scale(index) / bias.quant.scale(index) - 1) < 1e-5;
    }
    require(agrees, "bias must have zero point 0 and the product of {}'s and {}'s scales; leave its quantization out",
            first.name, second.name);
}

}  // namespace

Key bias_key() {
    Key key = flag_key("bias", {"has_bias", "use_bias"});
    key.parameter = "has_bias";
    return key;
}

TensorSpec bias_tensor() {
    return {.name = "bias",
            .role = Role::constant,
            .present_if = "bias",
            .usual_type = [](DType first, const Value& /*settings*/) { return is_byte(first) ? DType::s32 : first; }};
}

std::vector<std::array<DType, 3>> product_mixes() {
    using enum DType;
    return {{f32, f16, f32},
            {f32, bf16, f32},
            {f16, f16, f32},
            {bf16, bf16, f32},
            {f32, f32, f16},
            {f32, q4_0, f32},
            {f32, q8_0, f32},
            {f16, q4_0, f16},
            {q8_0, q4_0, f32},
            {q4_0, f32, f32},
            {f32, qasymm8_signed, f32},
            {f8e4m3, f8e4m3, bf16},
            {f8e5m2, f8e4m3, f32},
            {f16, f8e4m3, f16},
            {qasymm8, qasymm8_signed, qasymm8},
            {qasymm8_signed, qasymm8_signed, qasymm8},
            {qasymm8, qasymm8_signed, f32},
            {qasymm8, qasymm8, s32},
            {qasymm8_signed, qasymm8_signed, s32},
            {u8, s8, s32},
            {s8, s8, s32},
            {u8, u8, s32},
            {u8, s8, f32}};
}

bool multiplies_integers(const Problem& problem) {
    return is_byte(problem.dtype());
}

void require_product_operands(const Problem& problem, bool per_channel) {
    require_product_types(problem);
    require_per_tensor_quantization(problem.tensors[0]);
    require_per_tensor_quantization(problem.output());
    (per_channel ? require_per_channel_weights : require_per_tensor_quantization)(problem.tensors[1]);
}

void quantize_products(Problem& problem, int64_t terms, bool per_channel, Random& random) {
    require_product_operands(problem, per_channel);
    terms = std::max<int64_t>(terms, 1);
    TensorDesc& first = problem.tensors[0];
    TensorDesc& second = problem.tensors[1];
    const bool second_is_given = !second.quant.scales.empty();
    if (is_quantized(first.dtype)) {
        quantize_if_unset(first, random);
    }
    quantize_if_unset(second, random);
    if (per_channel) {
        constexpr int64_t most_scales = int64_t{1} << 24;
        require(second.shape[0] <= most_scales, "per_channel takes at most {} filters, not {}", most_scales,
                second.shape[0]);
        second.quant.zero_point = 0;
        second.quant.scales.resize(std::max<int64_t>(second.shape[0], 1), second.quant.scale());
    }

    // An output that has no scale still gets results of the size that a quantized one would.
    TensorDesc stand_in = TensorDesc::dense("dst", Role::output, DType::qasymm8, {1});
    TensorDesc& output = is_quantized(problem.output().dtype) ? problem.tensors.back() : stand_in;
    const double spread = is_quantized(first.dtype)
                              ? sum_spread(problem, terms)
                              : operand_deviation * std::pow(3.0 * 3.0 * static_cast<double>(terms), 0.25);
    const double balance = first.quant.scale() * spread / output_deviation;
    std::vector<float>& scales = second.quant.scales;
    if (second_is_given) {
        quantize_if_unset(output, balance * *std::max_element(scales.begin(), scales.end()), random);
    } else {
        quantize_if_unset(output, 6.0 / static_cast<double>(random.between(56, 80)), random);
        for (float& scale : scales) {
            const double variation = per_channel ? 0.5 + 0.7 * random.unit() : 0.9 + 0.2 * random.unit();
            scale = static_cast<float>(variation * output.quant.scale() / balance);
        }
    }
    if (problem.flag("has_bias") && is_quantized(first.dtype)) {
        quantize_bias(problem.tensors[2], first, second);
    }
    if (is_quantized(problem.output().dtype)) {
        set_requantization(problem, double{first.quant.scale()} * second.quant.scale() / output.quant.scale());
    }
}

DataRecipes product_recipes(const Problem& problem, int64_t terms, bool clipped, DType accumulator) {
    terms = std::max<int64_t>(terms, 1);
    if (multiplies_integers(problem)) {
        return {quantized_product_recipes(problem, terms)};
    }
    const DType dtype = narrowest_type(problem);
    DataRecipes recipes{float_product_recipes(dtype, terms, clipped), wide_product_recipes(dtype, terms),
                        narrow_product_recipes(terms, clipped, accumulator)};
    if (!is_float(problem.tensors[0].dtype) || !is_float(problem.tensors[1].dtype)) {
        fit_to_packed_operands(problem, recipes);
    }
    return recipes;
}

}  // namespace aclbench
