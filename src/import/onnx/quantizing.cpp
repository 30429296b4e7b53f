// The operators that turn floats into stored integers, and back.

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

/// Adds the keys that say which scale goes with which element, and the zero point if there is one.
TensorId emit_scaled(Step& step, Value keys, TensorId src, TensorId scale) {
    const int64_t block = step.integer("block_size", 0);
    const int64_t given_axis = step.integer("axis", 1);
    const Dims shape = step.shape(0);
    if (step.count(1) == 1) {
        keys.set("shape", shape.empty() || step.rank(0) > max_rank ? Dims{step.count(0)} : shape);
    } else {
        const MergedAxes merged = merge_axes(shape, {resolved_axis(given_axis, step.rank(0))});
        require(step.rank(1) == (block > 0 ? step.rank(0) : 1), "its scale has the shape {}, which does not suit {}",
                format_shape(step.shape(1)), block > 0 ? "its input's" : "a block_size of 0");
        keys.set("shape", merged.shape).set("axis", merged.axes[0]).set("block_size", block);
    }
    std::vector<TensorId> inputs{src, scale};
    if (step.has_input(2)) {
        inputs.push_back(step.input(2));
    }
    return step.emit(keys.set("zero_point", step.has_input(2)), inputs);
}

void translate_quantize(Step& step) {
    const DType to = step.element_type("output_dtype", step.has_input(2) ? step.dtype(2) : DType::u8);
    const DType precision = step.element_type("precision", DType::f32);
    require(precision == DType::f32 || precision == step.dtype(1),
            "it divides in {}, and only f32 and its scale's type are supported", dtype_name(precision));
    const DType common = step.dtype(0) == step.dtype(1) && is_float(step.dtype(0)) ? step.dtype(0) : DType::f32;
    const Value keys =
        Value::mapping({{"op", "quantize"}, {"to", dtype_name(to)}, {"saturate", step.flag("saturate", true)}});
    const TensorId src = step.cast(step.input(0), common);
    step.set_output(0, emit_scaled(step, keys, src, step.cast(step.input(1), common)), step.shape(0));
}

void translate_dequantize(Step& step) {
    const DType to = step.element_type("output_dtype", step.dtype(1));
    const DType common = to == step.dtype(1) ? to : DType::f32;
    const Value keys = Value::mapping({{"op", "dequantize"}, {"to", dtype_name(common)}});
    const TensorId result = emit_scaled(step, keys, step.input(0), step.cast(step.input(1), common));
    step.set_output(0, step.cast(result, to), step.shape(0));
}

void translate_dynamic_quantize(Step& step) {
    const TensorId x = step.input(0);
    const auto number = [&](double value) { return step.scalar(step.dtype(0), value); };
    const TensorId low = step.call("Min", {step.call("ReduceMin", {x}, {{"keepdims", false}}), number(0)});
    const TensorId high = step.call("Max", {step.call("ReduceMax", {x}, {{"keepdims", false}}), number(0)});
    const TensorId step_size = step.call("Div", {step.call("Sub", {high, low}), number(255)});
    // As in ONNX Runtime, a tensor of zeros gets a scale of 1.
    const TensorId scale = step.call("Where", {step.call("Equal", {high, low}), number(1), step_size});
    const TensorId zero_point = step.call("QuantizeLinear", {step.call("Neg", {low}), scale});
    step.set_output(0, step.call("QuantizeLinear", {x, scale, zero_point}));
    step.set_output(1, scale);
    step.set_output(2, zero_point);
}

}  // namespace

Translations quantizing_translations() {
    return {{"QuantizeLinear", translate_quantize},
            {"DequantizeLinear", translate_dequantize},
            {"DynamicQuantizeLinear", translate_dynamic_quantize}};
}

}  // namespace aclbench
