#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/status.h"
#include "ops/norm/norm.h"
#include "ops/spec/keys.h"
#include "ops/spec/products.h"
#include "ops/spec/sliding_window.h"
#include "ops/spec/wide_data.h"

namespace aclbench::norm {
namespace {

const std::vector<std::string> norm_functions{"layer", "rms", "group", "instance"};

Function function_in(const Value& settings) {
    return static_cast<Function>(word_index(settings.at("fn"), norm_functions));
}

/// Drops the keys that the function does not use, so that one sweep can list several functions.
void resolve(Value& keys) {
    const Function function = function_in(keys);
    if (function != Function::group) {
        keys.erase("groups");
    } else if (!keys.has("groups")) {
        throw InputError("fn group needs the key groups");
    }
    if (is_per_channel(function)) {
        keys.set("axis", -1);
    } else {
        keys.set("layout", "nchw");
    }
}

std::vector<Dims> input_shapes(const Value& keys) {
    const Dims shape = keys.at("shape").integers();
    const int64_t rank = std::ssize(shape);
    if (is_per_channel(function_in(keys))) {
        require(rank >= 2, "fn {} needs an axis of images and one of channels, but the shape has rank {}",
                keys.at("fn").text(), rank);
        require(rank == 4 || keys.at("layout").is_word("nchw"), "layout nhwc needs a shape of rank 4, not {}", rank);
        return {shape, {shape[1]}};
    }
    const int64_t axis = keys.at("axis").integer();
    return {shape, Dims(shape.begin() + std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank), shape.end())};
}

void add_parameters(Problem& problem) {
    const Function function = function_of(problem);
    if (is_per_channel(function)) {
        problem.params.set("axis", 1);
    }
    if (function != Function::group) {
        problem.params.set("groups", function == Function::instance ? problem.tensors[0].shape[1] : 1);
    }
}

void rules(const Problem& problem) {
    const double epsilon = problem.params.at("epsilon").real();
    require(epsilon >= 0 && epsilon <= highest_value(DType::f32),
            "epsilon is {}, but must be a finite f32 that is not negative", epsilon);
    if (function_of(problem) == Function::group) {
        const int64_t channels = problem.tensors[0].shape[1];
        require(channels % problem.integer("groups") == 0, "groups is {}, which does not divide the {} channels",
                problem.integer("groups"), channels);
    }
}

std::vector<Dims> independent_axes(const Problem& problem) {
    const int64_t first_shared = function_of(problem) == Function::instance ? 2 : problem.integer("axis");
    std::vector<Dims> cuts;
    for (int64_t axis = 0; axis < first_shared; ++axis) {
        Dims& cut = cuts.emplace_back(problem.tensors.size(), axis == problem.integer("axis") ? 0 : -1);
        cut.front() = cut.back() = axis;
    }
    return cuts;
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType dtype = narrowest_type(problem);
    const auto with_src = [](const char* name, const Distribution& src, DataTraits traits = {}) {
        return DataRecipe{name, {src, {Kind::either_sign, 0.5, 2}, {Kind::normal, 0, 1}}, traits};
    };
    const int last_axis = problem.tensors[0].rank() - 1;
    const Distribution shifted{.kind = Kind::normal, .b = 6, .lines = {LineEdit::Kind::shift, {-20, 4, 9}, last_axis}};
    const Distribution outliers{.kind = Kind::normal, .b = 1, .lines = {LineEdit::Kind::mask, {-3000, 300}, last_axis}};
    // The offset ruins a variance that is taken as the mean square less the squared mean. It stays small enough for the
    // type to hold the deviations, and for a sum's last place to stay below them.
    const auto count = static_cast<double>(std::max<int64_t>(set_size(problem), 1));
    const double offset = std::min({4096.0, 0x1p21 / count, std::ldexp(1, precision_bits(dtype) - 3)});
    const auto [tiny, huge] = has_short_range(dtype) ? wide_exponents(dtype) : WideExponents{-50, 44};
    // The variance of the small data is about the usual epsilon.
    DataRecipes recipes{
        {with_src("normal", {Kind::normal, 0, 1}), with_src("small", {Kind::normal, 0, 0x1p-8}),
         with_src("shifted", shifted)},
        {with_src("offset", {Kind::normal, offset, 1}, {.needs_f32_range = true}),
         with_src("huge", any_scale(huge - 3, huge), {.needs_f32_range = true}),
         with_src("tiny", any_scale(tiny, tiny + 4), {.needs_f32_range = true}),
         with_src("outlying", outliers, {.correlated = true, .uneven = true, .needs_f32_range = true})}};
    if (count >= 32) {
        // In a long set of a short type, rounding hides the loss of any ordinary term.
        const Distribution spiked{
            .kind = Kind::normal, .b = 0x1p-4, .lines = {LineEdit::Kind::spike, {-12, 8, 16}, last_axis, 0.1}};
        recipes.usual.insert(recipes.usual.begin() + 1,
                             with_src("spiked", spiked, {.correlated = true, .uneven = true}));
    }
    return recipes;
}

std::string title(const Problem& problem) {
    const Function function = function_of(problem);
    const std::string sets = function == Function::group      ? fmt::format(" in {} groups", problem.integer("groups"))
                             : function == Function::instance ? ""
                                                              : fmt::format(" from axis {}", problem.integer("axis"));
    return fmt::format("{} {}{}{}{}", problem.params.at("fn").text(), problem.tensors[0].shape_text(), sets,
                       problem.flag("has_bias") ? " +bias" : "",
                       problem.params.at("layout").is_word("nhwc") ? ", nhwc" : "");
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    Value keys = Value::mapping({{"fn", random.pick({"layer", "layer", "rms", "rms", "group", "group", "instance"})},
                                 {"epsilon", random.pick({1e-5, 1e-5, 1e-5, 1e-6, 1e-12, 1e-3, 0.25})},
                                 {"bias", random.chance(0.5)}});
    const int64_t budget = max_steps / 8;
    if (!is_per_channel(function_in(keys))) {
        const int rank = random.rank();
        Dims shape = random.full_shape(rank, budget);
        // A set of one element shows little.
        if (shape.back() == 1 && random.chance(0.8)) {
            std::swap(shape.back(), *std::ranges::max_element(shape));
        }
        return keys.set("shape", shape).set("axis", random.chance(0.7) ? rank - 1 : random.between(0, rank - 1));
    }
    const auto images = random.pick<int64_t>({1, 1, 2, 3});
    Dims shape = random.full_shape(random.pick({1, 2, 3, 3, 3, 3, 3, 4}), budget / images);
    shape.insert(shape.begin(), images);
    const int64_t groups = std::gcd(shape[1], random.pick<int64_t>({2, 3, 4, 8, 32, 30, random.between(1, shape[1])}));
    if (function_in(keys) == Function::group) {
        keys.set("groups", random.chance(0.7) ? groups : shape[1] / groups);
    }
    return keys.set("shape", shape).set("layout", shape.size() == 4 && random.chance(0.5) ? "nhwc" : "nchw");
}

}  // namespace

Function function_of(const Problem& problem) {
    return function_in(problem.params);
}

int64_t set_size(const Problem& problem) {
    const Dims& shape = problem.tensors[0].shape;
    const Function function = function_of(problem);
    const int64_t first_shared = function == Function::instance ? 2 : problem.integer("axis");
    return element_count(Dims(shape.begin() + first_shared, shape.end())) /
           (function == Function::group ? problem.integer("groups") : 1);
}

Operator schema() {
    Key layout = layout_key();
    layout.added_later = true;
    return {.name = "norm",
            .known_as = {"layernorm", "rmsnorm", "groupnorm", "instancenorm", "normalization"},
            .keys = {function_key(norm_functions),
                     shape_key(),
                     axis_key(),
                     {.name = "groups", .optional = true, .known_as = {"num_groups", "group"}},
                     {.name = "epsilon", .kind = KeyKind::real, .fallback = 1e-5, .known_as = {"eps"}},
                     bias_key(),
                     layout},
            .tensors = {{.name = "src", .follows_layout = true},
                        {"scale"},
                        {.name = "bias", .present_if = "bias"},
                        {.name = "dst", .role = Role::output, .follows_layout = true}},
            .dtypes = float_dtypes(),
            .can_run_in_place = true,
            .real_layers = {"fn: layer, shape: [[1, 197, 768], [128, 384], [1, 4096], [3136, 96]]",
                            "fn: rms, shape: [[1, 1, 4096], [512, 2048], [32, 128, 128], [4, 5120]]",
                            "fn: group, groups: 32, shape: [[1, 320, 64, 64], [2, 1280, 8, 8], [1, 128, 128, 128]]"},
            .reference = {.compute = reference, .independent_axes = independent_axes},
            .resolve = resolve,
            .input_shapes = input_shapes,
            .add_parameters = add_parameters,
            .rules = rules,
            .data_recipes = data_recipes,
            // An addition for the mean, three operations for the variance, and four for the result.
            .flops = flops_per_output(8),
            .title = title,
            .generate = generate};
}

}  // namespace aclbench::norm
