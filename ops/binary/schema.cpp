#include <algorithm>

#include "base/status.h"
#include "ops/binary/binary.h"
#include "ops/spec/keys.h"
#include "ops/spec/quantization.h"
#include "ops/spec/wide_data.h"

namespace aclbench::binary {
namespace {

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"add", "sub", "mul", "div", "min", "max"};
    return words;
}

Dims with_rank(Dims shape, size_t rank) {
    shape.insert(shape.begin(), std::max(rank, shape.size()) - shape.size(), 1);
    return shape;
}

Dims broadcast_shape(const Dims& a, const Dims& b) {
    Dims result = with_rank(a, b.size());
    const Dims other = with_rank(b, a.size());
    for (size_t axis = 0; axis < result.size(); ++axis) {
        if (result[axis] != other[axis] && result[axis] != 1 && other[axis] != 1) {
            throw Refusal(fmt::format("shapes {} and {} do not broadcast: extents {} and {} differ, and neither is 1",
                                      format_shape(a), format_shape(b), result[axis], other[axis]));
        }
        result[axis] = result[axis] == 1 ? other[axis] : result[axis];
    }
    return result;
}

/// Turns some axes into ones, and may drop the leading ones.
Dims randomly_repeated(Dims shape, ShapeRandom& random) {
    const double share = random.pick({0.3, 0.5, 0.7, 1.0});
    for (int64_t& extent : shape) {
        extent = random.chance(share) ? 1 : extent;
    }
    while (shape.size() > 1 && shape.front() == 1 && random.chance(0.7)) {
        shape.erase(shape.begin());
    }
    return shape;
}

std::vector<DataRecipe> wide_recipes(Function function, DType dtype) {
    const auto [tiny, huge] = wide_exponents(dtype);
    // A product's exponent is the sum of its factors'. In f16 it may pass the type's range, but never f32's.
    const double share = has_short_range(dtype) ? 1 : 0.5;
    const bool scales = function == Function::mul || function == Function::div;
    const Distribution anything = scales ? any_scale(share * tiny, share * huge) : any_scale(tiny, huge);
    const Distribution smallest = any_scale(tiny, tiny + 4);
    const Distribution largest = any_scale(huge - 2, huge);
    const bool product = function == Function::mul;
    std::vector<DataRecipe> recipes{{"mixed-scale", {anything, anything}},
                                    {"tiny", {smallest, product ? largest : smallest}},
                                    {"huge", {largest, product ? any_scale(-2, 2) : largest}}};
    if (function == Function::max || function == Function::min) {
        const Distribution hidden = masked(dtype, -1, function == Function::max ? 1 : -1);
        recipes.push_back({"masked", {hidden, hidden}});
    }
    return recipes;
}

void resolve(Value& keys) {
    if (keys.has("shape_b") && keys.at("shape_b") == keys.at("shape")) {
        keys.erase("shape_b");
    }
}

void rules(const Problem& problem) {
    const Function function = function_of(problem);
    require(is_float(problem.dtype()) || function == Function::add || function == Function::mul,
            "fn {} is not defined for {}; quantized types take add and mul", problem.params.at("fn").text(),
            dtype_name(problem.dtype()));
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
    const Distribution normal{Kind::normal, 0, 1};
    const Distribution moderate{Kind::either_sign, 0.25, 4};
    const Distribution whole{Kind::nonzero, -11, 11};
    const Distribution large{Kind::either_sign, high / 64, high / 8};
    const bool scales = function == Function::mul || function == Function::div;
    return {{{"normal", {normal, function == Function::div ? moderate : normal}},
             {"small-integer", {whole, whole}, {.exact_bits = function == Function::div ? 0 : 24}},
             {"large", {large, scales ? moderate : large}}},
            wide_recipes(function, dtype)};
}

std::string title(const Problem& problem) {
    const std::string a = problem.tensors[0].shape_text();
    const std::string b = problem.tensors[1].shape_text();
    return fmt::format("{} {}{}", problem.params.at("fn").text(), a, a == b ? "" : " with " + b);
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    const std::string function = is_float(dtype) ? random.pick(function_words()) : random.pick({"add", "mul"});
    if (random.chance(0.1)) {
        // Columns against rows, as in an outer product.
        const Dims sides = random.shape(2, max_steps / 6);
        const int64_t columns = random.chance(0.5) ? sides[1] : std::min(sides[0], sides[1]);
        const int64_t rows = columns == std::min(sides[0], sides[1]) ? columns : sides[0];
        const bool flipped = random.chance(0.5);
        return Value::mapping({{"fn", function},
                               {flipped ? "shape_b" : "shape", Dims{rows, 1}},
                               {flipped ? "shape" : "shape_b", Dims{1, columns}}});
    }
    const Dims shape = random.full_shape(random.rank(), max_steps / 6);
    const double roll = random.unit();
    return Value::mapping({{"fn", function},
                           {"shape", roll > 0.78 ? randomly_repeated(shape, random) : shape},
                           {"shape_b", roll > 0.4 && roll < 0.9 ? randomly_repeated(shape, random) : shape}});
}

}  // namespace

Function function_of(const Problem& problem) {
    return static_cast<Function>(word_index(problem.params.at("fn"), function_words()));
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
    return {.name = "binary",
            .keys = {function_key(function_words()),
                     {.name = "shape", .kind = KeyKind::shape, .known_as = {"shape_a"}},
                     {.name = "shape_b", .kind = KeyKind::shape, .optional = true}},
            .tensors = {{"a"}, {"b"}, {"dst", Role::output}},
            .dtypes = float_and_quantized_dtypes(),
            .can_run_in_place = true,
            .real_layers = {"fn: add, shape: [[1, 256, 56, 56], [1, 197, 768]]",
                            "fn: mul, shape: [1, 96, 28, 28], shape_b: [[1, 96, 1, 1], [1]]",
                            "fn: add, shape: [2, 197, 768], shape_b: [[768], [2, 197, 1]]",
                            "fn: add, shape: [2, 12, 128, 128], shape_b: [[2, 1, 1, 128], [1, 1, 128, 128]]"},
            .reference = {.compute = reference,
                          .independent_axes = [](const Problem& problem) { return aligned_axes_but(problem, {}); }},
            .resolve = resolve,
            .output_shapes =
                [](const Problem& problem) {
                    return std::vector<Dims>{broadcast_shape(problem.tensors[0].shape, problem.tensors[1].shape)};
                },
            .rules = rules,
            .quantize = quantize,
            .data_recipes = data_recipes,
            .flops = flops_per_output(1),
            .title = title,
            .generate = generate};
}

}  // namespace aclbench::binary
