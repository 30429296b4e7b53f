#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "base/text.h"
#include "ops/reduce/reduce.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/integers.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"

namespace aclbench::reduce {
namespace {

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"sum", "mean", "max", "min", "prod"};
    return words;
}

bool is_extremum(Function function) {
    return function == Function::max || function == Function::min;
}

bool has_arithmetic(DType dtype) {
    return is_float(dtype) || item_size(dtype) >= 4;
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const Dims& shape = problem.tensor("src").shape;
    const std::vector<bool> reduced = reduced_axes(problem);
    Dims result;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (!reduced[axis] || problem.flag("keepdims")) {
            result.push_back(reduced[axis] ? 1 : shape[axis]);
        }
    }
    return {result.empty() ? Dims{1} : result};
}

void rules(const Problem& problem) {
    require(function_of(problem) != Function::mean || problem.tensors[0].count() > 0 || problem.has_nothing_to_do(),
            "a mean over an empty axis has no value");
    require(is_extremum(function_of(problem)) || has_arithmetic(problem.dtype()),
            "fn {} is not defined for {}; integers of under 32 bits take max and min", problem.params.at("fn").text(),
            dtype_name(problem.dtype()));
}

/// As in ONNX, the maximum of nothing is -inf.
double neutral_value(const Problem& problem) {
    constexpr std::array<double, 5> values{0, 0, -HUGE_VAL, HUGE_VAL, 1};
    return values.at(static_cast<size_t>(function_of(problem)));
}

std::vector<Dims> kept_axes(const Problem& problem) {
    const std::vector<bool> reduced = reduced_axes(problem);
    std::vector<Dims> cuts;
    for (int64_t axis = 0; axis < std::ssize(reduced); ++axis) {
        if (!reduced[axis]) {
            cuts.push_back({axis, problem.flag("keepdims") ? axis : std::ssize(cuts)});
        }
    }
    return cuts;
}

/// Whatever their order, the factors' product stays far within the type's range.
DataRecipes product_recipes(DType dtype, int64_t terms) {
    using Kind = Distribution::Kind;
    const auto count = static_cast<double>(std::max<int64_t>(terms, 1));
    if (is_float(dtype)) {
        const double spread = std::min({0.5, 2 / std::sqrt(count), 50 / count});
        return {{{"near-one", {{Kind::either_sign, 1 - spread, 1 + spread}}}}};
    }
    const double largest = std::max(1.0, std::pow(highest_value(dtype) / 2, 1 / count));
    return {.usual = {{"small-integer", {integers_up_to(dtype, largest, Kind::nonzero)}}},
            .special = {{"overflowing", {integers_up_to(dtype, 9, Kind::nonzero)}}}};
}

DataRecipes data_recipes(const Problem& problem, DType accumulator) {
    const Function function = function_of(problem);
    const int64_t terms = problem.tensors[0].count() / std::max<int64_t>(problem.output().count(), 1);
    if (function == Function::prod) {
        return product_recipes(problem.dtype(), terms);
    }
    if (is_integer(problem.dtype())) {
        DataRecipes recipes = is_extremum(function) ? integer_order_recipes(problem.dtype(), function == Function::min)
                                                    : integer_sum_recipes(problem.dtype(), terms);
        // The mean of a sum that overflows depends on the width in which it was summed.
        recipes.special.resize(function == Function::mean ? 0 : recipes.special.size());
        return recipes;
    }
    const std::vector<bool> reduced = reduced_axes(problem);
    const auto last_axis = static_cast<int>(reduced.rend() - std::find(reduced.rbegin(), reduced.rend(), true)) - 1;
    return is_extremum(function) ? extremum_recipes(narrowest_type(problem), function == Function::min, last_axis)
                                 : sum_recipes(narrowest_type(problem), terms, function == Function::mean, accumulator);
}

std::string title(const Problem& problem) {
    const std::vector<bool> reduced = reduced_axes(problem);
    Dims axes;
    for (int64_t axis = 0; axis < std::ssize(reduced); ++axis) {
        if (reduced[axis]) {
            axes.push_back(axis);
        }
    }
    return fmt::format("{} {} over [{}] -> {}", problem.params.at("fn").text(), problem.tensors[0].shape_text(),
                       join(axes, ","), problem.output().shape_text());
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    const int rank = random.rank();
    const int64_t certain = random.chance(0.35) ? rank - 1 : random.between(0, rank - 1);
    const double share = random.pick({0.0, 0.0, 0.0, 0.3, 0.5, 0.5, 1.0});
    Dims axes;
    for (int axis = 0; axis < rank; ++axis) {
        if (random.chance(share) || axis == certain) {
            axes.push_back(axis);
        }
    }
    return Value::mapping(
        {{"fn", has_arithmetic(dtype) ? random.pick({"sum", "mean", "max", "min"}) : random.pick({"max", "min"})},
         {"shape", random.full_shape(rank, max_steps / 3)},
         {"axes", axes},
         {"keepdims", random.chance(0.6)}});
}

}  // namespace

Function function_of(const Problem& problem) {
    return static_cast<Function>(word_index(problem.params.at("fn"), function_words()));
}

std::vector<bool> reduced_axes(const Problem& problem) {
    std::vector<bool> reduced(problem.tensor("src").shape.size());
    for (size_t axis = 0; axis < reduced.size(); ++axis) {
        reduced[axis] = problem.params.at(fmt::format("reduce{}", axis)).boolean();
    }
    return reduced;
}

bool is_fold(const Problem& problem) {
    return is_float(problem.dtype()) && function_of(problem) != Function::prod;
}

Scan scan_of(const Problem& problem) {
    return Scan::of(problem, reduced_axes(problem), static_cast<Scan::Kind>(function_of(problem)));
}

Fold fold_of(const Problem& problem) {
    return Fold::of(problem, reduced_axes(problem), static_cast<Fold::Kind>(function_of(problem)));
}

Operator schema() {
    Key function = function_key(function_words());
    function.later_words = {"prod"};
    const std::vector<DType> later_dtypes = joined(integer_dtypes(), {DType::boolean});
    return {.name = "reduce",
            .keys = {function,
                     shape_key(),
                     {.name = "axes",
                      .kind = KeyKind::axes,
                      .words = {"all"},
                      .optional = true,
                      .known_as = {"axis", "dim", "dims"},
                      .parameter = "reduce"},
                     {.name = "keepdims",
                      .kind = KeyKind::boolean,
                      .fallback = true,
                      .known_as = {"keepdim", "keep_dims"}}},
            .tensors = {{"src"}, {"dst", Role::output}},
            .dtypes = joined(float_dtypes(), later_dtypes),
            .later_dtypes = later_dtypes,
            .real_layers = {"fn: mean, shape: [[1, 2048, 7, 7], [2, 96, 56, 56]], axes: [[2, 3], [0, 2, 3], [1]]",
                            "fn: mean, shape: [[1, 197, 768], [1, 16, 4096], [4, 1, 32000]], axes: [[2], [1]]"},
            .reference = {.compute = reference,
                          .reads_stored = true,
                          .independent_axes = kept_axes,
                          .is_exact = has_integer_type},
            .output_shapes = output_shapes,
            .rules = rules,
            .neutral_value = neutral_value,
            .data_recipes = data_recipes,
            .flops = [](const Problem& problem) { return static_cast<double>(problem.tensors[0].count()); },
            .title = title,
            .generate = generate};
}

}  // namespace aclbench::reduce
