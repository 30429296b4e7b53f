#include "check/data_sets.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "op/kernel.h"
#include "op/operator.h"

namespace aclbench {
namespace {

/// Beyond either limit, each data set takes seconds or gigabytes, and only the first two usual ones are made.
constexpr double most_flops_for_all_sets = 3e10;
constexpr double most_bytes_for_all_sets = 1 << 28;

/// The operator's first set, with each kind of special value planted in it in turn.
std::vector<DataRecipe> special_recipes(const Problem& problem, const DataRecipe& ordinary) {
    const DType dtype = problem.dtype();
    const double high = highest_value(dtype);
    const double normal = smallest_normal(dtype);
    const double least = std::ldexp(normal, 1 - precision_bits(dtype));
    const auto with = [&](const char* name, const std::vector<double>& values, double share, bool uneven) {
        DataRecipe recipe{name, ordinary.inputs, {.correlated = true, .uneven = uneven, .needs_f32_range = uneven}};
        for (Distribution& input : recipe.inputs) {
            input.lines = {LineEdit::Kind::mask, values, -1, share};
        }
        return recipe;
    };
    // Few lines get an infinity or a NaN, since each spoils every sum that it enters.
    return {with("infinite", {HUGE_VAL, -HUGE_VAL}, 0.03, false), with("NaN", {NAN}, 0.03, false),
            with("subnormal", {0.0, -0.0, least, -least, normal / 2, -0.75 * normal}, 0.7, true),
            with("overflowing", {high, -high, high / 2, -0.75 * high}, 0.2, true)};
}

}  // namespace

bool is_one_signed(const DataRecipe& recipe) {
    return std::ranges::all_of(recipe.inputs, [](const Distribution& drawn) {
        using Kind = Distribution::Kind;
        return (drawn.kind == Kind::uniform || drawn.kind == Kind::integers || drawn.kind == Kind::nonzero) &&
               drawn.a * drawn.b >= 0 && drawn.density == 1 && drawn.lines.kind == LineEdit::Kind::none;
    });
}

bool is_given(const InputSource& source) {
    return source.fill || !source.file.empty();
}

bool has_aliased_input(const Problem& problem) {
    return std::any_of(problem.tensors.begin(), problem.tensors.end(),
                       [](const TensorDesc& tensor) { return tensor.is_view && tensor.overlaps_itself(); });
}

ChosenRecipes choose_recipes(const Case& checked, DType accumulator) {
    const Problem& problem = checked.problem;
    DataRecipes recipes = checked.op->data_recipes(problem, accumulator);
    const DataRecipe ordinary = recipes.usual.front();
    if (!checked.expect_file.empty() || std::all_of(checked.inputs.begin(), checked.inputs.end(), is_given)) {
        return {{{{"the given", ordinary.inputs}}}, {}};
    }

    const bool computes_floats = !checked.op->moves_data() && is_float(problem.dtype());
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
    if (checked.op->flops(problem) > most_flops_for_all_sets || checked.op->bytes(problem) > most_bytes_for_all_sets) {
        for (; recipes.usual.size() > 2; recipes.usual.pop_back()) {
            chosen.omitted.push_back(fmt::format("{} data, as the case is very large", recipes.usual.back().name));
        }
    }
    const auto add = [&](const std::vector<DataRecipe>& more, Values values) {
        for (const DataRecipe& recipe : more) {
            chosen.sets.push_back({recipe, values});
        }
    };
    add(recipes.usual, Values::usual);
    if (checked.values == Values::wide) {
        add(recipes.wide, Values::wide);
    } else if (checked.values == Values::special && computes_floats) {
        add(special_recipes(problem, ordinary), Values::special);
    }
    // These sets count on terms that are drawn independently.
    if (is_narrow(accumulator) && !has_aliased_input(problem) &&
        std::none_of(checked.inputs.begin(), checked.inputs.end(), is_given)) {
        add(recipes.narrow, Values::usual);
    }
    return chosen;
}

}  // namespace aclbench
