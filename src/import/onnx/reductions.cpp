// The operators that work along whole axes.

#include <algorithm>
#include <cmath>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

Dims reduced_shape(const Dims& shape, const Dims& axes, bool keeps_axes) {
    Dims result;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        if (const bool is_reduced = std::ranges::count(axes, axis) > 0; !is_reduced || keeps_axes) {
            result.push_back(is_reduced ? 1 : shape[axis]);
        }
    }
    return result;
}

/// The result keeps the axes.
TensorId emit_reduce(Step& step, const char* function, TensorId input, const Dims& axes) {
    if (axes.empty()) {
        return input;
    }
    const Dims shape = step.shape_of(input);
    const MergedAxes merged = axes.size() == shape.size() && std::ssize(shape) > max_rank
                                  ? MergedAxes{{element_count(shape)}, {0}}
                                  : merge_axes(shape, axes);
    const Value keys = Value::mapping({{"op", "reduce"},
                                       {"fn", function},
                                       {"shape", merged.shape},
                                       {"axes", merged.axes},
                                       {"keepdims", step.flag("keepdims", true)}});
    return step.reshaped(step.emit(keys, {input}), reduced_shape(shape, axes, true));
}

using Reduction = std::function<TensorId(Step&, TensorId input, const Dims& axes)>;

void translate_reduction(Step& step, const Reduction& reduction) {
    Dims axes = resolved_axes(step.attribute_or_input("axes", 1), step.rank(0));
    if (!step.flag("noop_with_empty_axes") && axes.empty()) {
        axes = all_axes(step.rank(0));
    }
    std::ranges::sort(axes);
    step.set_output(0, step.cast(reduction(step, step.input(0), axes), step.dtype(0)),
                    reduced_shape(step.shape(0), axes, step.flag("keepdims", true)));
}

/// A square or a sum of a narrow type could overflow where the result does not.
TensorId widened(Step& step, TensorId id) {
    return is_float(step.dtype_of(id)) && item_size(step.dtype_of(id)) < 4 ? step.cast(id, DType::f32) : id;
}

TensorId sum_of_squares(Step& step, TensorId input, const Dims& axes) {
    const TensorId x = widened(step, input);
    return emit_reduce(step, "sum", step.call("Pow", {x, step.scalar(step.dtype_of(x), 2)}), axes);
}

TensorId log_sum_exp(Step& step, TensorId input, const Dims& axes) {
    const TensorId x = widened(step, input);
    const double limit = highest_value(DType::f32);
    // An infinite maximum, taken from itself, would give NaN.
    const TensorId peak = step.call(
        "Clip", {emit_reduce(step, "max", x, axes), step.scalar(DType::f32, -limit), step.scalar(DType::f32, limit)});
    const TensorId sum = emit_reduce(step, "sum", step.call("Exp", {step.call("Sub", {x, peak})}), axes);
    return step.call("Add", {step.call("Log", {sum}), peak});
}

/// The keys of an operator that works along one axis of the first input.
Value keys_along(const Step& step, const char* op, int64_t axis) {
    const MergedAxes merged = merge_axes(step.shape(0), {axis});
    return Value::mapping({{"op", op}, {"shape", merged.shape}, {"axis", merged.axes[0]}});
}

void translate_softmax(Step& step) {
    const int64_t axis = resolved_axis(step.integer("axis", step.opset() < 13 ? 1 : -1), step.rank(0));
    Value keys = keys_along(step, "softmax", axis);
    if (step.opset() < 13 && axis + 1 < step.rank(0)) {
        // Before opset 13, a softmax runs over the axis and all axes after it.
        const Dims shape = step.shape(0);
        Dims joined = axis < max_rank ? extents_between(shape, 0, axis) : Dims{count_between(shape, 0, axis)};
        joined.push_back(count_between(shape, axis, step.rank(0)));
        keys.set("shape", joined).set("axis", std::ssize(joined) - 1);
    }
    step.set_output(0, step.emit(keys.set("log", step.type() == "LogSoftmax"), {step.input(0)}), step.shape(0));
}

void translate_arg_reduce(Step& step) {
    const int64_t axis = resolved_axis(step.integer("axis", 0), step.rank(0));
    Value keys = keys_along(step, "arg_reduce", axis);
    keys.set("fn", step.type() == "ArgMax" ? "max" : "min").set("select_last_index", step.flag("select_last_index"));
    step.set_output(0, step.emit(keys, {step.input(0)}),
                    reduced_shape(step.shape(0), {axis}, step.flag("keepdims", true)));
}

void translate_cumsum(Step& step) {
    Value keys = keys_along(step, "cumsum", resolved_axis(std::llround(step.input_number(1)), step.rank(0)));
    keys.set("exclusive", step.flag("exclusive")).set("reverse", step.flag("reverse"));
    step.set_output(0, step.emit(keys, {step.input(0)}), step.shape(0));
}

void translate_top_k(Step& step) {
    const int64_t axis = resolved_axis(step.integer("axis", -1), step.rank(0));
    const Dims k = step.has("k") ? Dims{step.integer("k")} : step.input_integers(1);
    require(k.size() == 1, "its K has {} elements, not one", k.size());
    step.ignore("sorted");  // Sorted results are right for either value.
    Value keys = keys_along(step, "top_k", axis);
    const std::vector<TensorId> outputs =
        step.emit_all(keys.set("k", k[0]).set("largest", step.flag("largest", true)), {step.input(0)});
    Dims shape = step.shape(0);
    shape[axis] = k[0];
    step.set_output(0, outputs[0], shape);
    step.set_output(1, outputs[1], shape);
}

}  // namespace

Translations reductions_translations() {
    Translations table{{"Softmax", translate_softmax},   {"LogSoftmax", translate_softmax},
                       {"ArgMax", translate_arg_reduce}, {"ArgMin", translate_arg_reduce},
                       {"CumSum", translate_cumsum},     {"TopK", translate_top_k}};
    const auto add = [&](const char* type, const Reduction& reduction) {
        table[type] = [reduction](Step& step) { translate_reduction(step, reduction); };
    };
    const auto plain = [](const char* function) {
        return [function](Step& step, TensorId x, const Dims& axes) { return emit_reduce(step, function, x, axes); };
    };
    add("ReduceSum", plain("sum"));
    add("ReduceMean", plain("mean"));
    add("ReduceMax", plain("max"));
    add("ReduceMin", plain("min"));
    add("ReduceProd", plain("prod"));
    add("ReduceSumSquare", sum_of_squares);
    add("ReduceLogSumExp", log_sum_exp);
    add("ReduceL1",
        [](Step& step, TensorId x, const Dims& axes) { return emit_reduce(step, "sum", step.call("Abs", {x}), axes); });
    add("ReduceL2",
        [](Step& step, TensorId x, const Dims& axes) { return step.call("Sqrt", {sum_of_squares(step, x, axes)}); });
    add("ReduceLogSum", [](Step& step, TensorId x, const Dims& axes) {
        return step.call("Log", {emit_reduce(step, "sum", widened(step, x), axes)});
    });
    return table;
}

}  // namespace aclbench
