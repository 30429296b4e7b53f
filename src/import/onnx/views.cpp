// The operators that give the same items another shape.

#include <algorithm>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

void translate_reshape(Step& step) {
    const Dims old = step.shape(0);
    require(step.has_input(1) || step.has("shape"), "its input 1 is missing");
    Dims shape = step.attribute_or_input("shape", 1);
    const bool zero_is_extent = step.flag("allowzero");
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        require(shape[axis] >= -1, "its shape holds {}", shape[axis]);
        if (shape[axis] == 0 && !zero_is_extent) {
            require(axis < old.size(), "it copies the axis {}, which its input lacks", axis);
            shape[axis] = old[axis];
        }
    }
    require(std::ranges::count(shape, -1) <= 1, "its shape holds -1 more than once");
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        require(element_count(shape) > 0, "its shape holds both -1 and an extent of 0");
        *open = step.count(0) / element_count(shape);
    }
    step.set_output(0, step.input(0), shape);
}

void translate_flatten(Step& step) {
    const Dims shape = step.shape(0);
    const int64_t rank = step.rank(0);
    const int64_t given = step.integer("axis", 1);
    const int64_t axis = given == rank ? rank : resolved_axis(given, rank);
    step.set_output(0, step.input(0), {count_between(shape, 0, axis), count_between(shape, axis, rank)});
}

void translate_squeeze(Step& step) {
    const Dims old = step.shape(0);
    const Dims axes = resolved_axes(step.attribute_or_input("axes", 1), step.rank(0));
    Dims shape;
    for (int64_t axis = 0; axis < std::ssize(old); ++axis) {
        const bool goes = axes.empty() ? old[axis] == 1 : std::ranges::count(axes, axis) > 0;
        require(!goes || old[axis] == 1, "its axis {} has the extent {}, not 1", axis, old[axis]);
        if (!goes) {
            shape.push_back(old[axis]);
        }
    }
    step.set_output(0, step.input(0), shape);
}

void translate_unsqueeze(Step& step) {
    Dims shape = step.shape(0);
    require(step.has_input(1) || step.has("axes"), "its axes are missing");
    Dims axes = step.attribute_or_input("axes", 1);
    axes = resolved_axes(axes, std::ssize(shape) + std::ssize(axes));
    std::ranges::sort(axes);
    for (const int64_t axis : axes) {
        shape.insert(shape.begin() + axis, 1);
    }
    step.set_output(0, step.input(0), shape);
}

void translate_dropout(Step& step) {
    // These matter only in training.
    for (const char* name : {"ratio", "seed", "is_test"}) {
        step.ignore(name);
    }
    step.optional_input(1);
    const bool trains = step.has_input(2) && step.input_number(2) != 0;
    require(!trains || (step.has_input(1) && step.input_number(1) == 0), "it is in training mode");
    step.set_output(0, step.input(0));
    if (step.wants(1)) {
        const TensorId kept = step.graph().add_numbers(step.opset() < 10 ? step.dtype(0) : DType::boolean, {1}, {1});
        step.set_output(1, step.call("ConstantOfShape", {step.integer_list(step.shape(0))},
                                     {{"value", Value::mapping({{"tensor", kept}})}}));
    }
}

}  // namespace

Translations views_translations() {
    return {{"Reshape", translate_reshape},
            {"Flatten", translate_flatten},
            {"Squeeze", translate_squeeze},
            {"Unsqueeze", translate_unsqueeze},
            {"Identity", [](Step& step) { step.set_output(0, step.input(0)); }},
            {"Dropout", translate_dropout}};
}

}  // namespace aclbench
