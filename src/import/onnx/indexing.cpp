// The operators that read, write or give positions that are data.

#include <algorithm>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

/// The keys that gather and scatter share, and the shape of the elements that the indices pick.
struct Indexing {
    Value keys;
    Dims picked;
};

Value indexing_keys(const Dims& shape, const Dims& indices, const char* mode, int64_t axis) {
    return Value::mapping(
        {{"op", "gather"}, {"shape", shape}, {"indices_shape", indices}, {"mode", mode}, {"axis", axis}});
}

Dims in_a_row(const std::vector<Dims>& parts) {
    Dims all;
    for (const Dims& part : parts) {
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}

Indexing by_slices(const Step& step) {
    const Dims shape = step.shape(0);
    const int64_t axis = resolved_axis(step.integer("axis", 0), step.rank(0));
    const Dims outer = extents_between(shape, 0, axis);
    const Dims inner = extents_between(shape, axis + 1, step.rank(0));
    const Dims picked = in_a_row({outer, step.shape(1), inner});
    if (std::max(step.rank(0), std::ssize(picked)) <= max_rank) {
        return {indexing_keys(shape, step.shape(1), "slices", axis), picked};
    }
    return {indexing_keys({element_count(outer), shape[axis], element_count(inner)}, {step.count(1)}, "slices", 1),
            picked};
}

Indexing by_elements(const Step& step) {
    const Dims shape = step.shape(0);
    const Dims indices = step.shape(1);
    require(indices.size() == shape.size(), "its indices have rank {}, and its data {}", indices.size(), shape.size());
    Dims kept{resolved_axis(step.integer("axis", 0), step.rank(0))};
    for (int64_t axis = 0; axis < step.rank(0); ++axis) {
        if (axis != kept[0] && indices[axis] != shape[axis]) {
            kept.push_back(axis);
        }
    }
    const MergedAxes merged = merge_axes(shape, kept);
    return {indexing_keys(merged.shape, merge_axes(indices, kept).shape, "elements", merged.axes[0]), indices};
}

Indexing by_tuples(const Step& step, int64_t batch_axes) {
    const Dims shape = step.shape(0);
    const Dims indices = step.shape(1);
    require(batch_axes >= 0 && batch_axes < std::min(step.rank(0), step.rank(1)),
            "its data of rank {} and its indices of rank {} need more than {} axes", step.rank(0), step.rank(1),
            batch_axes);
    const int64_t length = indices.back();
    require(length >= 0 && length <= step.rank(0) - batch_axes, "its tuples have {} indices for {} axes", length,
            step.rank(0) - batch_axes);
    const Dims inner = extents_between(shape, batch_axes + length, step.rank(0));
    const Dims picked = in_a_row({extents_between(indices, 0, step.rank(1) - 1), inner});
    if (std::max({step.rank(0), step.rank(1), std::ssize(picked)}) <= max_rank) {
        return {indexing_keys(shape, indices, "tuples", batch_axes), picked};
    }
    const Dims batch = batch_axes > 0 ? Dims{count_between(shape, 0, batch_axes)} : Dims{};
    const Dims merged = in_a_row({batch, extents_between(shape, batch_axes, batch_axes + length),
                                  inner.empty() ? inner : Dims{element_count(inner)}});
    const Dims tuples{count_between(indices, batch_axes, step.rank(1) - 1), length};
    return {indexing_keys(merged, in_a_row({batch, tuples}), "tuples", std::ssize(batch)), picked};
}

void emit_gather(Step& step, const Indexing& indexing) {
    step.set_output(0, step.emit(indexing.keys, {step.input(0), step.input(1)}), indexing.picked);
}

void emit_scatter(Step& step, Indexing indexing) {
    require(step.shape(2) == indexing.picked, "its updates have the shape {}, but its indices pick {}",
            format_shape(step.shape(2)), format_shape(indexing.picked));
    indexing.keys.set("op", "scatter").set("reduction", step.text("reduction", "none"));
    step.set_output(0, step.emit(indexing.keys, {step.input(0), step.input(1), step.input(2)}), step.shape(0));
}

/// The output's shape follows from the values that the references give for the model's inputs.
void translate_non_zero(Step& step) {
    const Dims shape = step.shape(0);
    const int64_t rank = step.rank(0);
    const int64_t found = step.count(0) - std::ranges::count(step.input_numbers(0), 0.0);
    if (rank == 0 || found == 0) {
        return step.set_output(0, step.integer_list({}), {rank, found});
    }
    const Dims searched = rank <= max_rank ? shape : Dims{step.count(0)};
    TensorId result =
        step.emit(Value::mapping({{"op", "nonzero"}, {"shape", searched}, {"size", found}}), {step.input(0)});
    if (rank > max_rank) {
        const TensorId extents = step.reshaped(step.integer_list(shape), {rank, 1});
        const TensorId steps =
            step.call("Div", {result, step.reshaped(step.integer_list(dense_strides(shape)), {rank, 1})});
        result = step.call("Sub", {steps, step.call("Mul", {step.call("Div", {steps, extents}), extents})});
    }
    step.set_output(0, result);
}

}  // namespace

Translations indexing_translations() {
    return {{"Gather", [](Step& step) { emit_gather(step, by_slices(step)); }},
            {"GatherElements", [](Step& step) { emit_gather(step, by_elements(step)); }},
            {"GatherND", [](Step& step) { emit_gather(step, by_tuples(step, step.integer("batch_dims", 0))); }},
            {"Scatter", [](Step& step) { emit_scatter(step, by_elements(step)); }},
            {"ScatterElements", [](Step& step) { emit_scatter(step, by_elements(step)); }},
            {"ScatterND", [](Step& step) { emit_scatter(step, by_tuples(step, 0)); }},
            {"NonZero", translate_non_zero}};
}

}  // namespace aclbench
