#include <algorithm>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

/// A normalisation of the axes from `axis` on, by the function `fn` of the operator.
struct TrailingNorm {
    std::string fn;
    TensorId src;
    TensorId scale;
    std::optional<TensorId> bias;
    int64_t axis;
    double epsilon;
};

/// The operator computes in f32, which is at least as precise as a narrower `stash_type`.
DType stash_type(const Step& step) {
    const DType dtype = step.element_type("stash_type", DType::f32);
    require(is_float(dtype), "its stash_type is {}, which is no float", dtype_name(dtype));
    return dtype;
}

TensorId emit_norm(Step& step, Value keys, std::vector<TensorId> inputs, std::optional<TensorId> bias, DType dtype) {
    if (bias) {
        inputs.push_back(*bias);
    }
    return step.emit(keys.set("op", "norm").set("bias", bias.has_value()), std::move(inputs), {{dtype}});
}

TensorId normalised(Step& step, const TrailingNorm& norm, DType dtype) {
    const Dims shape = step.shape_of(norm.src);
    const int64_t rank = std::ssize(shape);
    const Dims inner = extents_between(shape, norm.axis, rank);
    // Empty if it also varies along an outer axis, which the operator's scale and bias cannot.
    const auto as_operand = [&](TensorId id) -> std::optional<TensorId> {
        require(broadcast_shape({shape, step.shape_of(id)}) == shape,
                "its scale or bias has the shape {}, which is larger than {}", format_shape(step.shape_of(id)),
                format_shape(shape));
        const Dims own = raised_to_rank(step.shape_of(id), rank);
        if (count_between(own, 0, norm.axis) != 1) {
            return std::nullopt;
        }
        const Dims own_inner = extents_between(own, norm.axis, rank);
        return own_inner == inner ? id : step.call("Expand", {step.reshaped(id, own_inner), step.integer_list(inner)});
    };
    const std::optional<TensorId> scale = as_operand(norm.scale);
    const std::optional<TensorId> bias = scale && norm.bias ? as_operand(*norm.bias) : std::nullopt;
    const bool fits = rank <= max_rank;
    const Value keys =
        Value::mapping({{"fn", norm.fn},
                        {"shape", fits ? shape : Dims{count_between(shape, 0, norm.axis), element_count(inner)}},
                        {"axis", fits ? norm.axis : 1},
                        {"epsilon", norm.epsilon}});
    const TensorId factors = scale ? *scale : as_operand(step.scalar(dtype, 1)).value_or(0);
    TensorId result = step.reshaped(emit_norm(step, keys, {norm.src, factors}, bias, dtype), shape);
    if (!scale) {
        result = step.call("Mul", {result, norm.scale});
    }
    return norm.bias && !bias ? step.call("Add", {result, norm.bias}) : result;
}

/// Sets the outputs that hold the mean and 1 / sqrt(variance + epsilon). Only training uses them, so they are spelt
/// out.
void set_statistics(Step& step, const TrailingNorm& norm, size_t mean_index, size_t factor_index, DType dtype) {
    if (!step.wants(mean_index) && !step.wants(factor_index)) {
        return;
    }
    const Dims shape = step.shape_of(norm.src);
    Dims kept = extents_between(shape, 0, norm.axis);
    kept.resize(shape.size(), 1);
    const auto mean_of = [&](TensorId id) { return step.call("ReduceMean", {id, step.integer_list({1})}); };
    TensorId rows = step.reshaped(step.cast(norm.src, DType::f32),
                                  {element_count(kept), count_between(shape, norm.axis, std::ssize(shape))});
    if (norm.fn == "layer") {
        const TensorId mean = mean_of(rows);
        step.set_output(mean_index, step.cast(mean, dtype), kept);
        rows = step.call("Sub", {rows, mean});
    }
    const TensorId variance = mean_of(step.call("Mul", {rows, rows}));
    const TensorId deviation = step.call("Sqrt", {step.call("Add", {variance, step.scalar(DType::f32, norm.epsilon)})});
    step.set_output(factor_index, step.cast(step.call("Reciprocal", {deviation}), dtype), kept);
}

void translate_trailing_norm(Step& step, bool centred) {
    const TrailingNorm norm{centred ? "layer" : "rms",
                            step.input(0),
                            step.input(1),
                            centred ? step.optional_input(2) : std::nullopt,
                            resolved_axis(step.integer("axis", -1), step.rank(0)),
                            step.real("epsilon", 1e-5)};
    step.set_output(0, normalised(step, norm, step.dtype(centred ? 0 : 1)));
    set_statistics(step, norm, 1, centred ? 2 : 1, stash_type(step));
}

/// ONNX Runtime's norm of the sum of an input, a residual and a bias.
void translate_skip_norm(Step& step, bool centred) {
    TensorId sum = step.call("Add", {step.input(0), step.input(1)});
    if (const std::optional<TensorId> bias = step.optional_input(centred ? 4 : 3)) {
        sum = step.call("Add", {sum, bias});
    }
    const TrailingNorm norm{centred ? "layer" : "rms",
                            sum,
                            step.input(2),
                            centred ? step.optional_input(3) : std::nullopt,
                            resolved_axis(-1, step.rank(0)),
                            step.real("epsilon", 1e-12)};
    step.set_output(0, normalised(step, norm, step.dtype(0)));
    set_statistics(step, norm, 1, 2, DType::f32);
    step.set_output(3, sum);
}

void translate_channel_norm(Step& step, Value keys, TensorId scale, TensorId bias) {
    const Dims shape = step.shape(0);
    const int64_t rank = std::ssize(shape);
    keys.set("shape", rank <= max_rank ? shape : Dims{shape[0], shape[1], count_between(shape, 2, rank)});
    keys.set("epsilon", step.real("epsilon", 1e-5));
    step.set_output(0, emit_norm(step, keys, {step.input(0), scale}, bias, step.dtype(0)), shape);
}

void translate_group_norm(Step& step) {
    const int64_t groups = step.integer("num_groups");
    require(step.rank(0) >= 2 && groups >= 1 && step.shape(0)[1] % groups == 0,
            "its num_groups is {}, which does not divide the channels of {}", groups, format_shape(step.shape(0)));
    stash_type(step);
    // Before opset 21 there is one scale and one bias for each group.
    const auto for_each_channel = [&](TensorId id) {
        return step.opset() >= 21 ? id
                                  : step.call("Expand", {step.reshaped(id, {groups, 1}),
                                                         step.integer_list({groups, step.shape(0)[1] / groups})});
    };
    translate_channel_norm(step, Value::mapping({{"fn", "group"}, {"groups", groups}}), for_each_channel(step.input(1)),
                           for_each_channel(step.input(2)));
}

void translate_instance_norm(Step& step) {
    translate_channel_norm(step, Value::mapping({{"fn", "instance"}}), step.input(1), step.input(2));
}

}  // namespace

Translations norms_translations() {
    return {{"LayerNormalization", [](Step& step) { translate_trailing_norm(step, true); }},
            {"RMSNormalization", [](Step& step) { translate_trailing_norm(step, false); }},
            {"GroupNormalization", translate_group_norm},
            {"InstanceNormalization", translate_instance_norm},
            // ONNX Runtime puts this one in ONNX's own domain.
            {"SimplifiedLayerNormalization", [](Step& step) { translate_trailing_norm(step, false); }},
            {"com.microsoft.SkipLayerNormalization", [](Step& step) { translate_skip_norm(step, true); }},
            {"com.microsoft.SkipSimplifiedLayerNormalization", [](Step& step) { translate_skip_norm(step, false); }}};
}

}  // namespace aclbench
