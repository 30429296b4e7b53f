#include "check/data_sets.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "check/input_rounding.h"
#include "op/kernel.h"
#include "op/operator.h"

namespace aclbench {
namespace {

/// Beyond either limit, each data set takes seconds or gigabytes, and only the first two usual ones are made.
constexpr double most_flops_for_all_sets = 3e10;
constexpr double most_bytes_for_all_sets = 1 << 28;

/// The operator's first set, with each kind of special value planted in it in turn.
std::vector<DataRecipe> special_recipes(const Problem& problem, const DataRecipe& ordinary) {
    // Few lines get an infinity or a NaN, since each spoils every sum that it enters.
    constexpr std::array<std::pair<const char*, double>, 4> kinds{
        {{"infinite", 0.03}, {"NaN", 0.03}, {"subnormal", 0.7}, {"overflowing", 0.2}}};
    std::vector<DataRecipe> recipes;
    for (size_t kind = 0; kind < kinds.size(); ++kind) {
        const bool uneven = kind >= 2;
        DataRecipe& recipe = recipes.emplace_back(DataRecipe{
            kinds[kind].first, ordinary.inputs, {.correlated = true, .uneven = uneven, .needs_f32_range = uneven}});
        for (size_t index = 0; index < problem.input_count(); ++index) {
            const DType dtype = problem.tensors[index].dtype;
            const double high = highest_value(dtype);
            const double normal = smallest_normal(dtype);
            const double least = std::ldexp(normal, 1 - precision_bits(dtype));
            const std::array<std::vector<double>, 4> values{{{HUGE_VAL, -HUGE_VAL},
                                                             {NAN},
                                                             {0.0, -0.0, least, -least, normal / 2, -0.75 * normal},
                                                             {high, -high, high / 2, -0.75 * high}}};
            if (is_float(dtype)) {
                recipe.inputs[index].lines = {LineEdit::Kind::mask, values[kind], -1, kinds[kind].second};
            }
        }
    }
    return recipes;
}

/// For an operator that has no recipes of its own.
DataRecipes default_recipes(const Operator& op, const Problem& problem) {
    using Kind = Distribution::Kind;
    const auto for_floats = [&](const char* name, const Distribution& floats, DataTraits traits = {}) {
        DataRecipe recipe{name, {}, traits};
        for (const TensorDesc& input : problem.inputs()) {
            recipe.inputs.push_back(is_float(input.dtype) && !op.moves_data ? floats : Distribution{});
        }
        return recipe;
    };
    if (op.moves_data || !is_float(problem.dtype())) {
        return {{for_floats("random-bit", {})}};
    }
    return {{for_floats("normal", {Kind::normal, 0, 2}), for_floats("large", {Kind::either_sign, 5, 120})},
            {for_floats("mixed-scale", {Kind::any_scale, -14, 15}, {.uneven = true, .needs_f32_range = true})}};
}

/// Operands of one magnitude lose nothing when they are quantized, so the check keeps the bound of f32.
DataRecipe recipe_for_quantizing(const Problem& problem, DataRecipe recipe) {
    recipe.name = "one-magnitude";
    recipe.traits.survives_quantization = true;
    for (size_t operand = 0; operand < 2; ++operand) {
        if (is_float(problem.tensors[operand].dtype)) {
            recipe.inputs[operand] = {Distribution::Kind::either_sign, 127.0 / 128, 127.0 / 128};
        }
    }
    return recipe;
}

/// Whether each input is drawn with one sign throughout, and without zeros.
bool is_one_signed(const DataRecipe& recipe) {
    return std::ranges::all_of(recipe.inputs, [](const Distribution& drawn) {
        using Kind = Distribution::Kind;
        return (drawn.kind == Kind::uniform || drawn.kind == Kind::integers || drawn.kind == Kind::nonzero) &&
               drawn.a * drawn.b >= 0 && drawn.density == 1 && drawn.lines.kind == LineEdit::Kind::none;
    });
}

/// Whether the user chose this input's data.
bool is_given(const InputSource& source) {
    return source.fill || !source.file.empty() || source.items;
}

/// Clears those of a recipe's traits that do not hold for this case or kernel.
ChosenRecipe as_drawn(const Case& checked, const Precision& precision, DataRecipe recipe, Values values) {
    const std::span<const TensorDesc> inputs = checked.problem.inputs();
    const bool any_given = std::ranges::any_of(checked.inputs, is_given);
    const bool has_blocks = std::ranges::any_of(inputs, is_block_type, &TensorDesc::dtype);
    const bool quantizes = checked.op->is_product && is_block_type(precision.input_rounding);
    DataTraits& traits = recipe.traits;
    traits.exact_bits = any_given || quantizes ? 0 : traits.exact_bits;
    traits.survives_quantization &= !any_given;
    traits.has_tolerance = checked.tolerance.has_value();
    // An f8 type has so few values that many terms of a sum are equal.
    traits.correlated |=
        any_given || has_aliased_input(checked.problem) || (is_f8(inputs[0].dtype) && !checked.op->is_product);
    const bool one_signed = !any_given && !has_blocks && is_one_signed(recipe);
    return {std::move(recipe), values, one_signed};
}

}  // namespace

bool has_aliased_input(const Problem& problem) {
    return std::ranges::any_of(problem.tensors, &TensorDesc::overlaps_itself);
}

ChosenRecipes choose_recipes(const Case& checked, const Precision& precision) {
    const Problem& problem = checked.problem;
    const Operator& op = *checked.op;
    DataRecipes recipes =
        op.data_recipes ? op.data_recipes(problem, precision.accumulator) : default_recipes(op, problem);
    const DataRecipe ordinary = recipes.usual.front();
    if (!checked.expect_files.empty() || std::all_of(checked.inputs.begin(), checked.inputs.end(), is_given)) {
        return {{as_drawn(checked, precision, {"the given", ordinary.inputs}, Values::usual)}, {}};
    }

    const bool computes_floats = !op.moves_data && std::ranges::any_of(problem.inputs(), is_float, &TensorDesc::dtype);
    constexpr int64_t few_outputs = 1 << 20;
    if (recipes.usual.size() == 1 && problem.output().count() < few_outputs) {
        recipes.usual.push_back(ordinary);  // A second draw: one byte is right by chance once in 256 times.
    }
    if (computes_floats) {
        // Among few values, the first set's errors are no measure of what a zero's neighbours can spread.
        const bool few =
            has_aliased_input(problem) || std::ranges::any_of(problem.tensors, [](const TensorDesc& tensor) {
                return tensor.rank() > 1 && tensor.count() < 64;
            });
        const DataTraits traits{.zero_rich = true, .correlated = true, .uneven = few};
        // Where the reference takes most of the time, one set does the work of two.
        constexpr double costly_flops = 2e7;
        if (DataRecipe& last = recipes.usual.back(); is_one_signed(last) && checked.op->flops(problem) > costly_flops) {
            last = {"zero-rich " + last.name, last.inputs, traits};
        } else {
            recipes.usual.push_back({"zero-rich", ordinary.inputs, traits});
        }
    }

    ChosenRecipes chosen;
    if (checked.op->flops(problem) > most_flops_for_all_sets || problem.bytes() > most_bytes_for_all_sets) {
        for (; recipes.usual.size() > 2; recipes.usual.pop_back()) {
            chosen.omitted.push_back(fmt::format("{} data, as the case is very large", recipes.usual.back().name));
        }
    }
    const auto add = [&](const std::vector<DataRecipe>& more, Values values) {
        for (const DataRecipe& recipe : more) {
            chosen.sets.push_back(as_drawn(checked, precision, recipe, values));
        }
    };
    add(recipes.usual, Values::usual);
    if (op.is_product && computes_floats && is_block_type(precision.input_rounding)) {
        add({recipe_for_quantizing(problem, ordinary)}, Values::usual);
    }
    if (checked.values == Values::wide) {
        add(recipes.wide, Values::wide);
    } else if (checked.values == Values::special) {
        add(computes_floats ? special_recipes(problem, ordinary) : std::vector<DataRecipe>(), Values::special);
        add(recipes.special, Values::special);
    }
    // These sets count on terms that are drawn independently.
    if (is_narrow(precision.accumulator) && !has_aliased_input(problem) &&
        std::none_of(checked.inputs.begin(), checked.inputs.end(), is_given)) {
        add(recipes.narrow, Values::usual);
    }
    return chosen;
}

}  // namespace aclbench
