#include <utility>

#include "base/status.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/integers.h"
#include "ops/spec/keys.h"
#include "ops/top_k/top_k.h"

namespace aclbench::top_k {
namespace {

std::vector<Dims> output_shapes(const Problem& problem) {
    Dims shape = problem.tensors[0].shape;
    const int64_t length = std::exchange(shape[problem.integer("axis")], problem.integer("k"));
    require(problem.integer("k") <= length, "k is {}, but axis {} has an extent of {}", problem.integer("k"),
            problem.integer("axis"), length);
    return {shape};
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    DataRecipes recipes =
        item_size(problem.dtype()) == 8
            ? integer_order_recipes(problem.dtype(), !problem.flag("largest"))
            : extremum_recipes(problem.dtype(), !problem.flag("largest"), static_cast<int>(problem.integer("axis")));
    recipes.usual.insert(recipes.usual.begin() + 1, {"tied", {{Distribution::Kind::integers, 0, 7}}});
    return recipes;
}

/// A double does not hold every 64-bit integer.
bool has_wide_values(const Problem& /*problem*/, const TensorDesc& output) {
    return output.name == "values" && output.item_bytes() == 8;
}

}  // namespace

Lines Lines::of(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    StridedAxes axes(src.rank());
    for (int axis = 0; axis < src.rank(); ++axis) {
        axes[axis] = {src.shape[axis],
                      {problem.output(0).strides[axis], src.strides[axis], problem.output(1).strides[axis]}};
    }
    const StridedAxis along = std::exchange(axes[problem.integer("axis")], {});
    require(along.extent <= INT32_MAX, "it ranks up to 2^31 - 1 elements, not {}", along.extent);
    const uint32_t sign = 1U << (8 * std::min<int64_t>(src.item_bytes(), 4) - 1);
    const int fraction = precision_bits(src.dtype) - 1;
    return {along,
            merge_axes(axes, 1),
            problem.integer("k"),
            {sign, is_float(src.dtype) ? (sign - 1) >> fraction << fraction : 0, lowest_value(src.dtype) < 0 ? sign : 0,
             problem.flag("largest") ? 0 : ~0U}};
}

Operator schema() {
    return {
        .name = "top_k",
        .known_as = {"topk", "argsort"},
        .keys = {shape_key(),
                 {.name = "k", .minimum = 0},
                 axis_key(),
                 {.name = "largest", .kind = KeyKind::boolean, .fallback = true}},
        .tensors = {{"src"},
                    {"values", Role::output},
                    {.name = "indices", .role = Role::output, .indices_along = "axis"}},
        .dtypes = float_and_quantized_dtypes(integer_dtypes()),
        .mixing = Mixing::none,
        .real_layers = {"shape: [[1, 50257], [4, 32000], [32, 1000]], k: [1, 5, 40, 50]",
                        "shape: [[512, 8], [512, 64]], k: [2, 6]", "shape: [1, 8400], k: 300"},
        .reference = {.compute = reference,
                      .independent_axes =
                          [](const Problem& problem) { return aligned_axes_but(problem, {problem.integer("axis")}); },
                      .is_exact = has_wide_values},
        .output_shapes = output_shapes,
        .data_recipes = data_recipes,
        .flops = [](const Problem& problem) { return static_cast<double>(problem.tensors[0].count()); }};
}

}  // namespace aclbench::top_k
