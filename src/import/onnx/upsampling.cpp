// The operators that give an image another size.

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "import/onnx/axes.h"
#include "import/onnx/element_types.h"
#include "import/onnx/window.h"

namespace aclbench {
namespace {

/// Sets the pads that give these outputs. Where the taps do not reach that far, the output grows at its end.
void fit_pads(const Dims& shape, const Dims& outputs, bool odd_at_end, OnnxWindow& window, Dims& extra) {
    for (size_t axis = 0; axis < extra.size(); ++axis) {
        require(outputs[axis] > 0, "its output would have the extent {}", outputs[axis]);
        const int64_t reach = checked_add(checked_mul(window.kernel[axis] - 1, window.dilations[axis]), 1);
        const int64_t full =
            checked_add(checked_mul(shape[axis + 2] - 1, window.strides[axis]), checked_add(reach, extra[axis]));
        const int64_t total = std::max<int64_t>(full - outputs[axis], 0);
        extra[axis] += std::max<int64_t>(outputs[axis] - full, 0);
        window.before[axis] = odd_at_end ? total / 2 : total - total / 2;
        window.after[axis] = total - window.before[axis];
    }
}

void translate_conv_transpose(Step& step) {
    const Dims shape = step.shape(0);
    const Dims weights = step.shape(1);
    require(weights.size() == shape.size() && shape.size() > 2 && weights[0] == shape[1],
            "weights of the shape {} do not suit an input of {}", format_shape(weights), format_shape(shape));
    const int64_t axes = step.rank(0) - 2;
    OnnxWindow window = read_window(step, extents_between(weights, 2, axes + 2));
    Dims extra = step.integers("output_padding", Dims(axes, 0));
    require(std::ssize(extra) == axes && std::ranges::min(extra) >= 0, "its output_padding needs {} numbers from 0 up",
            axes);
    const std::string automatic = step.text("auto_pad", "NOTSET");
    if (step.has("output_shape")) {
        // Some exporters list the batch and the channels too.
        const Dims given = step.integers("output_shape");
        require(std::ssize(given) == axes || given.size() == shape.size(),
                "its output_shape has {} numbers for {} axes", given.size(), axes);
        fit_pads(shape, Dims(given.end() - axes, given.end()), automatic == "SAME_UPPER", window, extra);
    } else if (automatic.starts_with("SAME")) {
        Dims outputs(axes);
        std::transform(shape.begin() + 2, shape.end(), window.strides.begin(), outputs.begin(), checked_mul);
        fit_pads(shape, outputs, automatic == "SAME_UPPER", window, extra);
    }
    const int64_t group = step.integer("group", 1);
    Value keys = volume_window_keys("conv_transpose", shape, window);
    keys.set("out_channels", checked_mul(weights[1], group)).set("group", group);
    keys.set("output_padding", extra).set("bias", step.has_input(2));
    std::vector<TensorId> inputs{step.input(0), step.input(1)};
    if (step.has_input(2)) {
        inputs.push_back(step.input(2));
    }
    step.set_output(0, step.emit(keys, inputs));
}

/// What a Resize does to one axis. Its node gives sizes or scales, or with a kept aspect ratio both.
struct ResizedAxis {
    int64_t input = 1;
    int64_t size = 1;
    double scale = 1;
    double roi_start = 0;
    double roi_end = 1;

    bool is_resized() const { return size != input || scale != 1 || roi_start != 0 || roi_end != 1; }
};

/// So that a case shows a float's 0.6 as 0.6.
std::vector<double> short_numbers(const Step& step, size_t index) {
    std::vector<double> numbers = step.optional_input(index) ? step.input_numbers(index) : std::vector<double>{};
    std::ranges::transform(numbers, numbers.begin(), shortest_decimal);
    return numbers;
}

/// Gives the keys that the node sets for each axis.
std::vector<std::string> read_sizes(const Step& step, const Dims& named, std::vector<ResizedAxis>& axes) {
    const std::vector<double> scales = short_numbers(step, step.opset() < 11 ? 1 : 2);
    const Dims sizes = step.has_input(3) ? step.input_integers(3) : Dims{};
    const std::string policy = step.text("keep_aspect_ratio_policy", "stretch");
    require(policy == "stretch" || policy == "not_larger" || policy == "not_smaller",
            "its keep_aspect_ratio_policy '{}' is unknown", policy);
    require(scales.empty() != sizes.empty() && scales.size() + sizes.size() == named.size(),
            "it needs either {} scales or {} sizes, but has {} and {}", named.size(), named.size(), scales.size(),
            sizes.size());
    std::vector<double> ratios;
    for (size_t index = 0; index < named.size(); ++index) {
        ResizedAxis& axis = axes[named[index]];
        if (sizes.empty()) {
            axis.scale = scales[index];
        } else {
            axis.size = sizes[index];
            ratios.push_back(static_cast<double>(axis.size) / static_cast<double>(axis.input));
        }
    }
    if (sizes.empty() || policy == "stretch") {
        return {sizes.empty() ? "scale" : "size"};
    }
    for (const int64_t index : named) {
        ResizedAxis& axis = axes[index];
        axis.scale = policy == "not_larger" ? std::ranges::min(ratios) : std::ranges::max(ratios);
        axis.size = std::llround(axis.scale * static_cast<double>(axis.input));
    }
    return {"size", "scale"};
}

/// The operator resizes the axes after the first two. Where others change too, or there are too many, the axes that
/// stay as they are are merged.
std::vector<ResizedAxis> as_images(const std::vector<ResizedAxis>& axes) {
    if (axes.size() > 2 && axes.size() <= max_rank && !axes[0].is_resized() && !axes[1].is_resized()) {
        return axes;
    }
    std::vector<ResizedAxis> merged(2);
    for (const ResizedAxis& axis : axes) {
        if (axis.is_resized() || merged.back().is_resized()) {
            merged.push_back(axis);
        } else {
            merged.back().size = merged.back().input *= axis.input;
        }
    }
    return merged;
}

/// The keys that are not given for each axis.
Value resize_settings(const Step& step) {
    const bool is_old = step.opset() < 11;
    return Value::mapping(
        {{"op", "resize"},
         {"mode", step.text("mode", "nearest")},
         {"coordinates", step.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel")},
         {"rounding", step.text("nearest_mode", is_old ? "floor" : "round_prefer_floor")},
         {"cubic_a", step.real("cubic_coeff_a", -0.75)},
         {"antialias", step.flag("antialias")},
         {"exclude_outside", step.flag("exclude_outside")},
         {"extrapolation", step.real("extrapolation_value", 0)}});
}

void translate_resize(Step& step) {
    std::vector<ResizedAxis> axes;
    for (const int64_t extent : step.shape(0)) {
        axes.push_back({extent, extent});
    }
    const Dims named = resolved_axes(step.integers("axes", all_axes(step.rank(0))), step.rank(0));
    const std::vector<std::string> given = read_sizes(step, named, axes);
    Value keys = resize_settings(step);
    step.optional_input(1);
    if (keys.at("coordinates").is_word("tf_crop_and_resize")) {
        const std::vector<double> roi = short_numbers(step, 1);
        require(roi.size() == 2 * named.size(), "its roi has {} numbers for {} axes", roi.size(), named.size());
        for (size_t index = 0; index < named.size(); ++index) {
            axes[named[index]].roi_start = roi[index];
            axes[named[index]].roi_end = roi[named.size() + index];
        }
    }
    if (std::ranges::none_of(axes, &ResizedAxis::is_resized)) {
        return step.set_output(0, step.input(0));
    }
    const std::vector<ResizedAxis> images = as_images(axes);
    const auto listed = [&](auto member, size_t first) {
        Value::List numbers;
        std::ranges::transform(std::span(images).subspan(first), std::back_inserter(numbers), member);
        return Value(numbers);
    };
    keys.set("shape", listed(&ResizedAxis::input, 0));
    keys.set("roi_start", listed(&ResizedAxis::roi_start, 2)).set("roi_end", listed(&ResizedAxis::roi_end, 2));
    for (const std::string& name : given) {
        keys.set(name, name == "size" ? listed(&ResizedAxis::size, 2) : listed(&ResizedAxis::scale, 2));
    }
    const DType dtype = step.dtype(0);
    const bool through_floats = !keys.at("mode").is_word("nearest") && !is_float(dtype) && item_size(dtype) > 1;
    TensorId result = step.emit(keys, {through_floats ? step.cast(step.input(0), DType::f32) : step.input(0)});
    const Dims sizes = step.shape_of(result);
    result = through_floats ? step.cast(step.call("Round", {result}), dtype) : result;

    Dims shape;
    for (size_t next = 0; const ResizedAxis& axis : axes) {
        while (axis.is_resized() && !images[next].is_resized()) {
            ++next;
        }
        shape.push_back(axis.is_resized() ? sizes[next++] : axis.input);
    }
    step.set_output(0, result, shape);
}

}  // namespace

Translations upsampling_translations() {
    return {{"ConvTranspose", translate_conv_transpose}, {"Resize", translate_resize}, {"Upsample", translate_resize}};
}

}  // namespace aclbench
