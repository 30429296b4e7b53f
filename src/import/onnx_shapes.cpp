// What the ONNX library's inference leaves open: operators newer than it, and shapes that a model computes.

#include <functional>
#include <numeric>
#include <set>

#include "base/arithmetic.h"
#include "import/onnx_step.h"
#include "import/onnx_types.h"

namespace aclbench {
namespace {

Dims reduced_shape(const OnnxStep& step) {
    const Dims axes = step.reduced_axes();
    Dims shape;
    for (const int64_t axis : first_axes(step.shape(0).size())) {
        if (!std::binary_search(axes.begin(), axes.end(), axis)) {
            shape.push_back(step.shape(0)[axis]);
        } else if (step.integer("keepdims", 1) != 0) {
            shape.push_back(1);
        }
    }
    return shape;
}

Dims padded_shape(const OnnxStep& step) {
    Dims shape = step.shape(0);
    const Dims axes = step.attribute_or_input("axes", 3, first_axes(shape.size()));
    const Dims pads = step.attribute_or_input(step.opset < 2 ? "paddings" : "pads", 1, {});
    require(pads.size() == 2 * axes.size(), "it needs two pads for each axis");
    for (size_t index = 0; index < axes.size(); ++index) {
        int64_t& extent = shape[step.axis(axes[index])];
        extent = checked_add(extent, checked_add(pads[index], pads[index + axes.size()]));
    }
    return shape;
}

Dims resized_shape(const OnnxStep& step) {
    Dims shape = step.shape(0);
    const Dims axes = step.integers("axes", first_axes(shape.size()));
    const bool by_size = step.has_input(3);
    const std::vector<double>& given = step.values(by_size ? 3 : 2);
    require(given.size() == axes.size() && step.text("keep_aspect_ratio_policy", "stretch") == "stretch",
            "it needs one size or scale for each axis");
    for (size_t index = 0; index < axes.size(); ++index) {
        int64_t& extent = shape[step.axis(axes[index])];
        extent = as_integer(by_size ? given[index] : static_cast<float>(extent) * static_cast<float>(given[index]));
    }
    return shape;
}

std::vector<OnnxTensor> equal_parts(const OnnxStep& step) {
    const int64_t axis = step.axis(step.integer("axis", 0));
    int64_t left = step.shape(0)[axis];
    std::vector<OnnxTensor> parts(step.node.outputs.size(), {step.input(0).type, step.shape(0)});
    for (OnnxTensor& part : parts) {
        left -= (*part.shape)[axis] = std::min(left, ceil_div(step.shape(0)[axis], std::ssize(parts)));
    }
    return parts;
}

/// The element of an input that these coordinates of the output reach, with broadcasting.
double element_at(const OnnxStep& step, size_t input, const Dims& coordinates) {
    const Dims& shape = step.shape(input);
    require(shape.size() <= coordinates.size(), "its ranks disagree");
    int64_t index = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const int64_t at = shape[axis] == 1 ? 0 : coordinates[coordinates.size() - shape.size() + axis];
        require(at >= 0 && at < shape[axis], "an index is out of range");
        index = index * shape[axis] + at;
    }
    return step.values(input).at(index);
}

double gathered(const OnnxStep& step, Dims at) {
    const int64_t axis = step.axis(step.integer("axis", 0));
    require(at.size() + 1 == step.shape(0).size() + step.shape(1).size(), "its ranks disagree");
    const auto first = at.begin() + axis;
    const auto last = first + std::ssize(step.shape(1));
    const int64_t index = as_integer(element_at(step, 1, {first, last}));
    at.insert(at.erase(first, last), index < 0 ? index + step.shape(0)[axis] : index);
    return element_at(step, 0, at);
}

double sliced(const OnnxStep& step, Dims at) {
    const Dims starts = step.attribute_or_input("starts", 1, {});
    const Dims axes = step.attribute_or_input("axes", 3, first_axes(starts.size()));
    const Dims steps = step.attribute_or_input("steps", 4, Dims(starts.size(), 1));
    for (size_t index = 0; index < starts.size(); ++index) {
        const int64_t axis = step.axis(axes.at(index));
        const int64_t extent = step.shape(0)[axis];
        const int64_t start =
            std::min(std::max<int64_t>(starts[index] + (starts[index] < 0 ? extent : 0), 0), extent - 1);
        at.at(axis) = checked_add(start, checked_mul(at.at(axis), steps.at(index)));
    }
    return element_at(step, 0, at);
}

double joined(const OnnxStep& step, Dims at) {
    const int64_t axis = step.axis(step.integer("axis", 1));
    size_t input = 0;
    for (; at.at(axis) >= step.shape(input).at(axis); ++input) {
        at[axis] -= step.shape(input)[axis];
    }
    return element_at(step, input, at);
}

double transposed(const OnnxStep& step, const Dims& at) {
    const Dims forward = first_axes(at.size());
    const Dims perm = step.integers("perm", {forward.rbegin(), forward.rend()});
    Dims source(at.size());
    for (size_t axis = 0; axis < at.size(); ++axis) {
        source.at(perm.at(axis)) = at[axis];
    }
    return element_at(step, 0, source);
}

/// Throws Refusal for any other type of node.
double computed(const OnnxStep& step, const Dims& at, int64_t position) {
    using Arithmetic = double (*)(double, double);
    static const std::map<std::string, Arithmetic> arithmetic{
        {"Add", [](double a, double b) { return a + b; }},
        {"Sub", [](double a, double b) { return a - b; }},
        {"Mul", [](double a, double b) { return a * b; }},
        {"Div", [](double a, double b) { return a / b; }},
        {"Pow", [](double a, double b) { return std::pow(a, b); }},
        {"Equal", [](double a, double b) { return a == b ? 1.0 : 0.0; }},
        {"Less", [](double a, double b) { return a < b ? 1.0 : 0.0; }},
        {"Greater", [](double a, double b) { return a > b ? 1.0 : 0.0; }},
        {"And", [](double a, double b) { return a * b; }},
        {"Or", [](double a, double b) { return a + b; }},
        {"Not", [](double a, double) { return a == 0 ? 1.0 : 0.0; }},
        {"Neg", [](double a, double) { return -a; }},
        {"Abs", [](double a, double) { return std::abs(a); }},
        {"Sqrt", [](double a, double) { return std::sqrt(a); }},
        {"Floor", [](double a, double) { return std::floor(a); }},
        {"Ceil", [](double a, double) { return std::ceil(a); }},
        {"Expand", [](double a, double) { return a; }},
    };
    static const std::set<std::string> keep_order{"Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten"};
    const std::string& type = step.node.type;
    const auto operand = [&](size_t input) { return element_at(step, input, at); };
    if (const auto found = arithmetic.find(type); found != arithmetic.end()) {
        return found->second(operand(0), step.has_input(1) && type != "Expand" ? operand(1) : 0);
    }
    if (type == "Min" || type == "Max") {
        double extreme = operand(0);
        for (size_t input = 1; input < step.inputs.size(); ++input) {
            extreme = type == "Min" ? std::min(extreme, operand(input)) : std::max(extreme, operand(input));
        }
        return extreme;
    }
    if (type == "Mod") {
        const double ratio = operand(0) / operand(1);
        return operand(0) - operand(1) * (step.integer("fmod", 0) != 0 ? std::trunc(ratio) : std::floor(ratio));
    }
    if (type == "Shape") {
        const int64_t start = step.integer("start", 0);
        const int64_t first = start < 0 ? std::max<int64_t>(start + std::ssize(step.shape(0)), 0) : start;
        return static_cast<double>(step.shape(0).at(first + position));
    }
    if (type == "ReduceProd" && step.reduced_axes().size() == step.shape(0).size()) {
        return std::accumulate(step.values(0).begin(), step.values(0).end(), 1.0, std::multiplies());
    }
    return keep_order.contains(type)   ? step.values(0).at(position)
           : type == "Size"            ? static_cast<double>(element_count(step.shape(0)))
           : type == "ConstantOfShape" ? step.real("value", 0)
           : type == "Range"           ? operand(0) + static_cast<double>(position) * operand(2)
           : type == "Where"           ? operand(operand(0) != 0 ? 1 : 2)
           : type == "Gather"          ? gathered(step, at)
           : type == "Slice"           ? sliced(step, at)
           : type == "Concat"          ? joined(step, at)
           : type == "Transpose"       ? transposed(step, at)
                                       : throw Refusal("it is not folded");
}

}  // namespace

std::vector<OnnxTensor> newer_output_shapes(const OnnxStep& step) {
    static const std::set<std::string> keep_shape{
        "BatchNormalization",
        "Dropout",
        "Gelu",
        "GroupNormalization",
        "LayerNormalization",
        "Mish",
        "RMSNormalization",
        "RotaryEmbedding",
        "Swish",
        "com.microsoft.BiasGelu",
        "com.microsoft.FastGelu",
        "com.microsoft.Gelu",
        "com.microsoft.QuickGelu",
        "com.microsoft.SkipLayerNormalization",
    };
    const std::string& type = step.node.type;
    const auto one = [&](const Dims& shape) { return std::vector<OnnxTensor>{{step.input(0).type, shape}}; };
    if (type == "QuantizeLinear") {
        constexpr int onnx_u8 = 2;
        const auto asked = static_cast<int>(step.integer("output_dtype", 0));
        return {{step.has_input(2) ? step.input(2).type : asked != 0 ? asked : onnx_u8, step.shape(0)}};
    }
    if (type == "Cast" && step.opset >= 19) {
        return {{static_cast<int>(step.integer("to", 0)), step.shape(0)}};
    }
    if (type == "CastLike" || type == "DequantizeLinear") {
        return {{step.input(1).type, step.shape(0)}};
    }
    return keep_shape.contains(type)                               ? one(step.shape(0))
           : type.starts_with("Reduce")                            ? one(reduced_shape(step))
           : type == "Pad"                                         ? one(padded_shape(step))
           : type == "Resize" && step.opset >= 18                  ? one(resized_shape(step))
           : type == "Split" && step.integer("num_outputs", 0) > 0 ? equal_parts(step)
                                                                   : std::vector<OnnxTensor>();
}

std::optional<std::vector<double>> fold_values(const OnnxStep& step, const OnnxTensor& output) {
    const std::optional<int64_t> count = output.shape ? small_count(*output.shape) : std::nullopt;
    if (!count) {
        return std::nullopt;
    }
    const std::optional<DType> dtype = dtype_of_onnx(output.type);
    std::vector<double> values;
    try {
        for (int64_t position = 0; position < *count; ++position) {
            const double value = computed(step, coordinates_of(position, *output.shape), position);
            values.push_back(output.type == onnx_bool    ? static_cast<double>(value != 0)
                             : output.type == onnx_f32   ? static_cast<float>(value)
                             : dtype && is_float(*dtype) ? value
                                                         : std::trunc(value));
        }
    } catch (const Refusal&) {
        return std::nullopt;
    } catch (const std::out_of_range&) {
        return std::nullopt;  // The node contradicts its inputs.
    }
    return values;
}

}  // namespace aclbench
