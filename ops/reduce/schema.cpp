#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "base/text.h"
#include "ops/reduce/reduce.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"

namespace aclbench::reduce {
namespace {

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"sum", "mean", "max", "min"};
    return words;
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
}

/// As in ONNX, the maximum of nothing is -inf.
double neutral_value(const Problem& problem) {
    return function_of(problem) == Function::max ? -HUGE_VAL : function_of(problem) == Function::min ? HUGE_VAL : 0;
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

DataRecipes data_recipes(const Problem& problem, DType accumulator) {
    const Function function = function_of(problem);
    const int64_t terms = problem.tensors[0].count() / std::max<int64_t>(problem.output().count(), 1);
    const std::vector<bool> reduced = reduced_axes(problem);
    const auto last_axis = static_cast<int>(reduced.rend() - std::find(reduced.rbegin(), reduced.rend(), true)) - 1;
    return function == Function::max || function == Function::min
               ? extremum_recipes(narrowest_type(problem), function == Function::min, last_axis)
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

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const int rank = random.rank();
    const int64_t certain = random.chance(0.35) ? rank - 1 : random.between(0, rank - 1);
    const double share = random.pick({0.0, 0.0, 0.0, 0.3, 0.5, 0.5, 1.0});
    Dims axes;
    for (int axis = 0; axis < rank; ++axis) {
        if (random.chance(share) || axis == certain) {
            axes.push_back(axis);
        }
    }
    return Value::mapping({{"fn", random.pick(function_words())},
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

Operator schema() {
    return {.name = "reduce",
            .keys = {function_key(function_words()),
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
            .dtypes = float_dtypes(),
            .real_layers = {"fn: mean, shape: [[1, 2048, 7, 7], [2, 96, 56, 56]], axes: [[2, 3], [0, 2, 3], [1]]",
                            "fn: mean, shape: [[1, 197, 768], [1, 16, 4096], [4, 1, 32000]], axes: [[2], [1]]"},
            .reference = {.compute = reference, .reads_stored = true, .independent_axes = kept_axes},
            .output_shapes = output_shapes,
            .rules = rules,
            .neutral_value = neutral_value,
            .data_recipes = data_recipes,
            .flops = [](const Problem& problem) { return static_cast<double>(problem.tensors[0].count()); },
            .title = title,
            .generate = generate};
}

}  // namespace aclbench::reduce
