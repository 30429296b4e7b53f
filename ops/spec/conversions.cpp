#include "ops/spec/conversions.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/status.h"
#include "ops/spec/keys.h"

namespace aclbench {
namespace {

std::vector<Dims> shapes_with_scales(const Value& keys) {
    const Dims shape = keys.at("shape").integers();
    const int64_t block = keys.at("block_size").integer();
    if (!keys.has("axis")) {
        require(block == 0, "block_size is {}, but there is no axis for the blocks to run along", block);
        return {shape, {1}};
    }
    const int64_t axis = keys.at("axis").integer();
    require(axis >= 0 && axis < std::ssize(shape), "there is no axis {}: src has rank {}", axis, shape.size());
    Dims scales = shape;
    scales[axis] = ceil_div(shape[axis], std::max<int64_t>(block, 1));
    return {shape, block > 0 ? scales : Dims{shape[axis]}};
}

void add_scale_parameters(Problem& problem) {
    const bool per_tensor = !problem.keys.has("axis");
    const int64_t axis = per_tensor ? 0 : problem.integer("axis");
    problem.params.erase("axis");
    problem.params.set("axis", axis).set("per_tensor", per_tensor);
}

std::vector<Dims> axes_between_scales(const Problem& problem) {
    const bool blocked = problem.integer("block_size") > 0;
    std::vector<Dims> cuts;
    for (int64_t axis = 0; axis < problem.output().rank(); ++axis) {
        const bool is_scaled = !problem.flag("per_tensor") && axis == problem.integer("axis");
        if (!blocked || !is_scaled) {
            Dims& cut = cuts.emplace_back(problem.tensors.size(), blocked ? axis : is_scaled ? 0 : -1);
            cut.front() = cut.back() = axis;
        }
    }
    return cuts;
}

Value scaled_edge_case(ShapeRandom& random, int64_t max_steps) {
    const Dims shape = random.full_shape(random.rank(), max_steps / 8);
    Value keys = Value::mapping({{"shape", shape}, {"zero_point", random.chance(0.7)}});
    if (random.chance(0.7)) {
        const int64_t axis = random.between(0, std::ssize(shape) - 1);
        keys.set("axis", axis).set("block_size", random.chance(0.5) ? 0 : random.extent(shape[axis] + 1));
    }
    return keys;
}

}  // namespace

Key target_type_key(const std::vector<DType>& dtypes, Value fallback) {
    return {.name = "to",
            .kind = KeyKind::choice,
            .fallback = std::move(fallback),
            .words = dtype_names(dtypes),
            .known_as = {"output_dtype", "out_dtype"}};
}

DType target_type(DType first, const Value& settings) {
    return parse_dtype(settings.at("to").text()).value_or(first);
}

Key saturate_key() {
    return {.name = "saturate", .kind = KeyKind::boolean, .fallback = true};
}

void resolve_saturation(Value& keys) {
    if (!is_f8(target_type(DType::f32, keys))) {
        keys.set("saturate", true);
    }
}

double rounded_to_output(const Problem& problem, double value) {
    const DType dtype = problem.output().dtype;
    if (is_f8(dtype) && problem.flag("saturate")) {
        value = std::clamp(value, lowest_value(dtype), highest_value(dtype));
    }
    std::array<std::byte, sizeof(double)> item{};
    encode(dtype, &value, 1, item.data());
    decode(dtype, item.data(), 1, &value);
    return value;
}

std::vector<DType> stored_dtypes() {
    return {DType::u8, DType::s8, DType::u16, DType::s16, DType::f8e4m3, DType::f8e5m2};
}

Operator scaled_operator(std::string name, Key target) {
    Key zero_point = flag_key("zero_point");
    zero_point.parameter = "has_zero_point";
    return {.name = std::move(name),
            .keys = {shape_key(),
                     target,
                     {.name = "axis", .kind = KeyKind::axis, .optional = true, .known_as = {"dim"}},
                     {.name = "block_size", .fallback = 0, .minimum = 0, .known_as = {"group_size"}},
                     zero_point},
            .tensors = {},
            .dtypes = {},
            .mixing = Mixing::none,
            .converts_types = true,
            .real_layers = {"shape: [[1, 64, 56, 56], [1, 128, 768]], zero_point: true",
                            "shape: [[256, 64, 3, 3], [768, 768]], axis: 0",
                            "shape: [512, 1024], axis: [0, 1], block_size: [32, 128]"},
            .reference = {.compute = {}, .independent_axes = axes_between_scales},
            .input_shapes = shapes_with_scales,
            .add_parameters = add_scale_parameters,
            .flops = flops_per_output(2),
            .generate = [words = target.words](ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
                Value keys = scaled_edge_case(random, max_steps);
                return keys.set("to", random.chance(0.4) ? words.front() : random.pick(words));
            }};
}

ScalePositions::ScalePositions(const Problem& problem) : block_(problem.integer("block_size")) {
    if (!problem.flag("per_tensor")) {
        extent_ = problem.tensors[0].shape[problem.integer("axis")];
        inner_ = dense_strides(problem.tensors[0].shape)[problem.integer("axis")];
    }
}

}  // namespace aclbench
