// The operators whose outputs follow from shapes and settings alone.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

void translate_constant(Step& step) {
    if (step.has("value_int")) {
        step.set_output(0, step.integer_list({step.integer("value_int")}), {});
    } else if (step.has("value_ints")) {
        step.set_output(0, step.integer_list(step.integers("value_ints")));
    } else if (step.has("value_float")) {
        step.set_output(0, step.scalar(DType::f32, step.real("value_float")));
    } else if (step.has("value_floats")) {
        const std::vector<double> numbers = step.reals("value_floats");
        step.set_output(0, step.graph().add_numbers(DType::f32, {std::ssize(numbers)}, numbers));
    } else {
        require(!step.has("value_string") && !step.has("value_strings"), "aclbench has no type string");
        step.set_output(0, step.tensor(step.has("sparse_value") ? "sparse_value" : "value"));
    }
}

void translate_constant_of_shape(Step& step) {
    const TensorId value = step.has("value") ? step.tensor("value") : step.scalar(DType::f32, 0);
    require(element_count(step.shape_of(value)) == 1, "its value has {} elements, not one",
            element_count(step.shape_of(value)));
    const Dims shape = step.input_integers(0);
    const auto fill = [item = *step.graph().evaluate(value), shape] {
        Items items(element_count(shape) * item.size());
        for (size_t offset = 0; offset < items.size(); offset += item.size()) {
            std::memcpy(&items[offset], item.data(), item.size());
        }
        return items;
    };
    step.set_output(0, step.graph().add_constant("", step.dtype_of(value), shape, fill));
}

void translate_range(Step& step) {
    const DType dtype = step.dtype(0);
    const double start = step.input_number(0);
    const double delta = step.input_number(2);
    const double steps = std::ceil((step.input_number(1) - start) / delta);
    require(delta != 0 && steps < 0x1p60, "it never reaches its limit");
    const auto count = static_cast<int64_t>(std::max(steps, 0.0));
    // A double does not hold every 64-bit integer.
    const Dims exact = dtype == DType::s64 ? Dims{step.input_integers(0)[0], step.input_integers(2)[0]} : Dims{};
    const auto fill = [=] {
        Items items(count * item_size(dtype));
        for (int64_t index = 0; index < count; ++index) {
            std::byte* item = &items[index * item_size(dtype)];
            if (exact.empty()) {
                const double number = start + static_cast<double>(index) * delta;
                encode(dtype, &number, 1, item);
            } else {
                const uint64_t number = exact[0] + static_cast<uint64_t>(index) * exact[1];
                std::memcpy(item, &number, sizeof number);
            }
        }
        return items;
    };
    step.set_output(0, step.graph().add_constant("", dtype, {count}, fill));
}

void translate_shape(Step& step) {
    const int64_t rank = step.rank(0);
    const auto clamped = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
    const int64_t start = clamped(step.integer("start", 0));
    const int64_t end = std::max(start, clamped(step.integer("end", rank)));
    step.set_output(0, step.integer_list(extents_between(step.shape(0), start, end)));
}

}  // namespace

Translations constants_translations() {
    return {{"Constant", translate_constant},
            {"ConstantOfShape", translate_constant_of_shape},
            {"Range", translate_range},
            {"Shape", translate_shape},
            {"Size", [](Step& step) { step.set_output(0, step.integer_list({step.count(0)}), {}); }}};
}

}  // namespace aclbench
