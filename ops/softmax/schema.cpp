#include <algorithm>
#include <utility>

#include "base/status.h"
#include "ops/softmax/softmax.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"

namespace aclbench::softmax {
namespace {

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType dtype = narrowest_type(problem);
    const auto axis = static_cast<int>(problem.integer("axis"));
    const std::vector<double> offsets = has_short_range(dtype)
                                            ? std::vector<double>{-6e4, -1000, 1000, 6e4}
                                            : std::vector<double>{-1e30, -1e9, -1e6, 1e4, 1e6, 1e8, 1e30};
    const Distribution shifted{.kind = Kind::normal, .b = 2, .lines = {LineEdit::Kind::shift, offsets, axis, 1}};
    const auto [tiny, huge] = wide_exponents(dtype);
    // The second underflows under a maximum that starts from 0, the third overflows under one that skips an
    // element.
    return {{{"normal", {{Kind::normal, 0, 2}}},
             {"very negative", {{Kind::uniform, -30004, -30000}}},
             {"widely spread", {{Kind::normal, 0, 400}}}},
            {{"masked", {masked(dtype, axis)}, {.correlated = true}},
             {"offset", {shifted}, {.correlated = true}},
             {"mixed-scale", {any_scale(tiny, huge)}, {.correlated = true, .needs_f32_range = true}}}};
}

std::string title(const Problem& problem) {
    return fmt::format("{}{} along axis {}", problem.flag("log") ? "log " : "", problem.tensors[0].shape_text(),
                       problem.integer("axis"));
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const int rank = random.rank();
    Dims shape = random.full_shape(rank, max_steps / 6);
    const int64_t axis = random.chance(0.5) ? rank - 1 : random.between(0, rank - 1);
    // Along an axis of 1 every answer is 1, which shows little.
    if (shape[axis] == 1 && random.chance(0.8)) {
        std::swap(shape[axis], *std::max_element(shape.begin(), shape.end()));
    }
    return Value::mapping({{"shape", shape}, {"axis", axis}, {"log", random.chance(0.35)}});
}

}  // namespace

Lines Lines::of(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    StridedAxes axes(src.rank());
    for (int axis = 0; axis < src.rank(); ++axis) {
        axes[axis] = {src.shape[axis], {problem.output().strides[axis], src.strides[axis]}};
    }
    const StridedAxis along = std::exchange(axes[problem.integer("axis")], {});
    return {along, merge_axes(axes, 1), problem.flag("log")};
}

Operator schema() {
    return {
        .name = "softmax",
        .keys = {shape_key(), axis_key(), flag_key("log", {"log_softmax", "is_log"})},
        .tensors = {{"src"}, {"dst", Role::output}},
        .dtypes = float_dtypes(),
        .can_run_in_place = true,
        .real_layers = {"shape: [[32, 1000], [12, 197, 197], [12, 128, 128], [32, 1, 2048], [1, 50257], [4, 32000]]",
                        "shape: [[1, 21, 65, 65], [1, 16, 4, 8400]], axis: 1"},
        .reference = {.compute = reference,
                      .independent_axes =
                          [](const Problem& problem) { return aligned_axes_but(problem, {problem.integer("axis")}); }},
        .data_recipes = data_recipes,
        // A comparison, a subtraction, an exponential, an addition and a division.
        .flops = flops_per_output(5),
        .title = title,
        .generate = generate};
}

}  // namespace aclbench::softmax
