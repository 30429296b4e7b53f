// The operators that copy elements to places that follow from shapes and settings.

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

/// The same permutation without axes of extent 1, and with the axes merged that stay neighbours.
std::pair<Dims, Dims> merged_permutation(Dims shape, Dims perm) {
    for (int64_t axis = std::ssize(shape); axis-- > 0;) {
        const auto place = std::ranges::find(perm, axis);
        const bool follows = place != perm.begin() && place[-1] == axis - 1;
        if (follows || shape[axis] == 1) {
            if (follows) {
                shape[axis - 1] *= shape[axis];
            }
            shape.erase(shape.begin() + axis);
            perm.erase(place);
            std::ranges::for_each(perm, [&](int64_t& other) { other -= other > axis ? 1 : 0; });
        }
    }
    return {shape, perm};
}

/// Gives the items in their new order, in any shape.
TensorId permuted_items(Step& step, TensorId id, const Dims& given_shape, const Dims& given_perm) {
    const auto emit = [&](const Dims& shape, const Dims& perm) {
        return step.emit(Value::mapping({{"op", "permute"}, {"shape", shape}, {"perm", perm}}), {id});
    };
    auto [shape, perm] = merged_permutation(given_shape, given_perm);
    if (std::ranges::is_sorted(perm)) {
        return id;
    }
    if (std::ssize(given_shape) <= max_rank) {
        return emit(given_shape, given_perm);
    }
    if (std::ssize(shape) <= max_rank) {
        return emit(shape, perm);
    }
    // One axis at a time is brought forward to its place.
    const int64_t rank = std::ssize(shape);
    Dims order = all_axes(rank);
    for (int64_t place = 0; place < rank; ++place) {
        if (const int64_t at = std::ranges::find(order, perm[place]) - order.begin(); at != place) {
            id = emit({count_between(shape, 0, place), count_between(shape, place, at), shape[at],
                       count_between(shape, at + 1, rank)},
                      {0, 2, 1, 3});
            std::rotate(order.begin() + place, order.begin() + at, order.begin() + at + 1);
            std::rotate(shape.begin() + place, shape.begin() + at, shape.begin() + at + 1);
        }
    }
    return id;
}

void translate_transpose(Step& step) {
    const Dims shape = step.shape(0);
    const Dims axes = all_axes(step.rank(0));
    const Dims perm = resolved_axes(step.integers("perm", Dims(axes.rbegin(), axes.rend())), step.rank(0));
    require(perm.size() == shape.size(), "its perm has {} axes, and its input {}", perm.size(), shape.size());
    Dims result(perm.size());
    std::ranges::transform(perm, result.begin(), [&](int64_t axis) { return shape[axis]; });
    step.set_output(0, permuted_items(step, step.input(0), shape, perm), result);
}

int64_t block_size_of(const Step& step) {
    const int64_t block = step.integer("blocksize");
    require(step.rank(0) == 4, "its input has rank {}, not 4", step.rank(0));
    require(block >= 1, "its blocksize is {}", block);
    return block;
}

void translate_depth_to_space(Step& step) {
    const int64_t block = block_size_of(step);
    const Dims s = step.shape(0);
    const std::string mode = step.text("mode", "DCR");
    require(mode == "DCR" || mode == "CRD", "its mode '{}' is unknown", mode);
    require(s[1] % checked_mul(block, block) == 0, "its {} channels do not fill blocks of {}x{}", s[1], block, block);
    const int64_t depth = s[1] / block / block;
    const TensorId moved =
        mode == "DCR"
            ? permuted_items(step, step.input(0), {s[0], block, block, depth, s[2], s[3]}, {0, 3, 4, 1, 5, 2})
            : permuted_items(step, step.input(0), {s[0], depth, block, block, s[2], s[3]}, {0, 1, 4, 2, 5, 3});
    step.set_output(0, moved, {s[0], depth, checked_mul(s[2], block), checked_mul(s[3], block)});
}

void translate_space_to_depth(Step& step) {
    const int64_t block = block_size_of(step);
    const Dims s = step.shape(0);
    require(s[2] % block == 0 && s[3] % block == 0, "blocks of {} do not fill its {}x{} images", block, s[2], s[3]);
    const Dims blocked{s[0], s[1], s[2] / block, block, s[3] / block, block};
    step.set_output(0, permuted_items(step, step.input(0), blocked, {0, 3, 5, 1, 2, 4}),
                    {s[0], element_count({s[1], block, block}), blocked[2], blocked[4]});
}

void translate_concat(Step& step) {
    const int64_t axis = resolved_axis(step.integer("axis"), step.rank(0));
    std::vector<TensorId> parts;
    for (size_t index = 0; index < step.input_count(); ++index) {
        // Caches start out empty, and not every kernel takes an empty tensor.
        if (step.rank(index) != step.rank(0) || step.shape(index)[axis] > 0) {
            parts.push_back(step.input(index));
        }
    }
    if (parts.size() <= 1) {
        return step.set_output(0, parts.empty() ? step.input(0) : parts[0]);
    }
    Dims result = step.shape_of(parts[0]);
    Value::List shapes;
    int64_t length = 0;
    for (const TensorId part : parts) {
        const Dims shape = step.shape_of(part);
        require(std::ssize(shape) == step.rank(0), "its inputs have the ranks {} and {}", step.rank(0), shape.size());
        result[axis] = shape[axis];
        require(shape == result, "its inputs have the shapes {} and {}, which may differ only on axis {}",
                format_shape(step.shape_of(parts[0])), format_shape(shape), axis);
        length = checked_add(length, shape[axis]);
        shapes.emplace_back(merge_axes(shape, {axis}).shape);
    }
    result[axis] = length;
    const Value keys =
        Value::mapping({{"op", "concat"}, {"shapes", shapes}, {"axis", merge_axes(result, {axis}).axes[0]}});
    step.set_output(0, step.emit(keys, parts), result);
}

/// A key with a number for each axis, and the number that leaves an axis as it is.
struct AxisSetting {
    const char* name;
    Dims numbers;
    int64_t neutral;
};

/// Emits an operator that treats each axis on its own: at once, or an axis at a time where there are too many.
TensorId emit_along_axes(Step& step, Value keys, std::vector<TensorId> inputs,
                         const std::vector<AxisSetting>& settings) {
    Dims shape = step.shape_of(inputs[0]);
    const int64_t rank = std::ssize(shape);
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (std::ranges::all_of(settings, [&](const AxisSetting& one) { return one.numbers[axis] == one.neutral; })) {
            continue;
        }
        const bool fits = rank <= max_rank;
        keys.set("shape",
                 fits ? shape : Dims{count_between(shape, 0, axis), shape[axis], count_between(shape, axis + 1, rank)});
        for (const AxisSetting& one : settings) {
            keys.set(one.name, fits ? one.numbers : Dims{one.neutral, one.numbers[axis], one.neutral});
        }
        inputs[0] = step.emit(keys, inputs);
        if (fits) {
            return inputs[0];
        }
        shape[axis] = step.shape_of(inputs[0])[1];
    }
    return step.reshaped(inputs[0], shape);
}

TensorId sliced(Step& step, const Dims& axes, const Dims& starts, const Dims& ends, const Dims& steps) {
    const Dims shape = step.shape(0);
    const int64_t to_the_end = shape.empty() ? 0 : std::ranges::max(shape);
    std::vector<AxisSetting> settings{{"start", Dims(shape.size(), 0), 0},
                                      {"end", Dims(shape.size(), to_the_end), to_the_end},
                                      {"step", Dims(shape.size(), 1), 1}};
    if (std::ssize(shape) > max_rank) {
        // A merged axis is longer than any of its parts.
        settings[1] = {"end", Dims(shape.size(), step.count(0) + to_the_end), step.count(0) + to_the_end};
    }
    for (size_t index = 0; index < axes.size(); ++index) {
        const int64_t length = shape[axes[index]];
        const auto near = [&](int64_t number) { return std::clamp(number, -length - 1, length + 1); };
        const int64_t start = near(starts[index]);
        const int64_t end = near(ends[index]);
        require(steps[index] != 0, "its step on axis {} is 0", axes[index]);
        if (steps[index] != 1 || (start != 0 && start > -length) || end < length) {
            settings[0].numbers[axes[index]] = start;
            settings[1].numbers[axes[index]] = std::min(end, length);
            settings[2].numbers[axes[index]] = near(steps[index]);
        }
    }
    return emit_along_axes(step, Value::mapping({{"op", "slice"}}), {step.input(0)}, settings);
}

void translate_slice(Step& step) {
    const Dims starts = step.attribute_or_input("starts", 1);
    const Dims ends = step.attribute_or_input("ends", 2);
    const Dims axes = resolved_axes(step.attribute_or_input("axes", 3, all_axes(std::ssize(starts))), step.rank(0));
    const Dims steps = step.has_input(4) ? step.input_integers(4) : Dims(starts.size(), 1);
    require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
            "it has {} starts, {} ends, {} axes and {} steps", starts.size(), ends.size(), axes.size(), steps.size());
    step.set_output(0, sliced(step, axes, starts, ends, steps));
}

void translate_split(Step& step) {
    const int64_t axis = resolved_axis(step.integer("axis", 0), step.rank(0));
    const int64_t length = step.shape(0)[axis];
    const auto parts = static_cast<int64_t>(step.output_count());
    require(step.integer("num_outputs", parts) == parts, "its num_outputs is not the number of its outputs");
    Dims sizes = step.attribute_or_input("split", 1);
    if (sizes.empty()) {
        require(step.has("num_outputs") || length % parts == 0, "{} elements do not make {} equal parts", length,
                parts);
        for (int64_t part = 0, size = ceil_div(length, parts); part < parts; ++part) {
            sizes.push_back(std::clamp<int64_t>(length - part * size, 0, size));
        }
    }
    require(std::ssize(sizes) == parts, "it has {} sizes for {} outputs", sizes.size(), parts);
    require(
        std::ranges::min(sizes) >= 0 && std::accumulate(sizes.begin(), sizes.end(), int64_t{0}, checked_add) == length,
        "its sizes do not divide the {} elements of axis {}", length, axis);
    for (int64_t part = 0, start = 0; part < parts; start += sizes[part++]) {
        if (step.wants(part)) {
            step.set_output(part, sliced(step, {axis}, {start}, {start + sizes[part]}, {1}));
        }
    }
}

void translate_pad(Step& step) {
    const int64_t rank = step.rank(0);
    const Dims pads = step.attribute_or_input("pads", 1);
    const Dims axes = step.has_input(3) ? resolved_axes(step.input_integers(3), rank) : all_axes(rank);
    require(pads.size() == 2 * axes.size(), "its pads has {} numbers for {} axes", pads.size(), axes.size());
    std::vector<AxisSetting> settings{{"before", Dims(rank, 0), 0}, {"after", Dims(rank, 0), 0}};
    for (size_t index = 0; index < pads.size(); ++index) {
        settings[index / axes.size()].numbers[axes[index % axes.size()]] = pads[index];
    }
    const std::string mode = step.text("mode", "constant");
    std::vector<TensorId> inputs{step.input(0)};
    const std::optional<TensorId> value =
        step.has("value") ? step.scalar(step.dtype(0), step.real("value")) : step.optional_input(2);
    if (value && mode == "constant" && element_count(step.shape_of(*value)) > 0) {
        inputs.push_back(*value);
    }
    const Value keys = Value::mapping({{"op", "pad"}, {"mode", mode}, {"value", inputs.size() > 1}});
    step.set_output(0, emit_along_axes(step, keys, inputs, settings));
}

TensorId tiled(Step& step, TensorId id, const Dims& repeats) {
    return emit_along_axes(step, Value::mapping({{"op", "tile"}}), {id}, {{"repeats", repeats, 1}});
}

void translate_tile(Step& step) {
    const Dims repeats = step.input_integers(1);
    require(std::ssize(repeats) == step.rank(0), "it has {} repeats for {} axes", repeats.size(), step.rank(0));
    step.set_output(0, tiled(step, step.input(0), repeats));
}

void translate_expand(Step& step) {
    Dims repeats = broadcast_shape({step.shape(0), step.input_integers(1)});
    const Dims shape = raised_to_rank(step.shape(0), std::ssize(repeats));
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        repeats[axis] = shape[axis] == 1 ? repeats[axis] : 1;
    }
    step.set_output(0, tiled(step, step.reshaped(step.input(0), shape), repeats));
}

void translate_trilu(Step& step) {
    const Dims shape = step.shape(0);
    const int64_t rank = step.rank(0);
    require(rank >= 2, "its input has rank {}, but a matrix has two axes", rank);
    require(!step.has_input(1) || step.count(1) == 1, "its k is not one number");
    const int64_t diagonal = step.has_input(1) ? step.input_integers(1)[0] : 0;
    const Value keys = Value::mapping({{"op", "trilu"},
                                       {"shape", merge_axes(shape, {rank - 2, rank - 1}).shape},
                                       {"diagonal", std::clamp(diagonal, -shape[rank - 2], shape[rank - 1])},
                                       {"upper", step.flag("upper", true)}});
    step.set_output(0, step.emit(keys, {step.input(0)}), shape);
}

}  // namespace

Translations movement_translations() {
    return {{"Transpose", translate_transpose},
            {"DepthToSpace", translate_depth_to_space},
            {"SpaceToDepth", translate_space_to_depth},
            {"Concat", translate_concat},
            {"Slice", translate_slice},
            {"Split", translate_split},
            {"Pad", translate_pad},
            {"Tile", translate_tile},
            {"Expand", translate_expand},
            {"Trilu", translate_trilu}};
}

}  // namespace aclbench
