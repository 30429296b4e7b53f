#include "import/onnx_step.h"

#include <algorithm>
#include <numeric>

#include "base/status.h"
#include "import/onnx_types.h"

namespace aclbench {
namespace {

Value attribute_of(const OnnxNode& node, std::string_view name, const Value& fallback) {
    const Value* given = node.attributes.find(name);
    require(given == nullptr || given->kind() == fallback.kind(), "its attribute {} has the wrong type", name);
    return given != nullptr ? *given : fallback;
}

}  // namespace

bool OnnxStep::has_input(size_t index) const {
    return index < inputs.size() && !node.inputs[index].empty();
}

const OnnxTensor& OnnxStep::input(size_t index) const {
    require(has_input(index), "its input {} is missing", index);
    return inputs[index];
}

const Dims& OnnxStep::shape(size_t index) const {
    require(input(index).shape.has_value(), "shapes are unknown after {}", inputs[index].lost_at);
    return *inputs[index].shape;
}

const std::vector<double>& OnnxStep::values(size_t index) const {
    require(input(index).values.has_value(), "the values of its input {} are known only in a run", index);
    return *inputs[index].values;
}

int64_t OnnxStep::integer(std::string_view name, int64_t fallback) const {
    return attribute_of(node, name, fallback).integer();
}

double OnnxStep::real(std::string_view name, double fallback) const {
    return attribute_of(node, name, fallback).real();
}

std::string OnnxStep::text(std::string_view name, const std::string& fallback) const {
    return attribute_of(node, name, fallback).text();
}

Dims OnnxStep::integers(std::string_view name, const Dims& fallback) const {
    return attribute_of(node, name, fallback).integers();
}

Dims OnnxStep::attribute_or_input(std::string_view name, size_t index, const Dims& fallback) const {
    if (!has_input(index)) {
        return integers(name, fallback);
    }
    Dims numbers(values(index).size());
    std::transform(values(index).begin(), values(index).end(), numbers.begin(), as_integer);
    return numbers;
}

int64_t OnnxStep::axis(int64_t given) const {
    const int64_t rank = std::ssize(shape(0));
    require(given >= -rank && given < rank, "there is no axis {} at rank {}", given, rank);
    return given < 0 ? given + rank : given;
}

Dims OnnxStep::reduced_axes() const {
    Dims axes = attribute_or_input("axes", 1, {});
    if (axes.empty() && integer("noop_with_empty_axes", 0) == 0) {
        return first_axes(shape(0).size());
    }
    std::transform(axes.begin(), axes.end(), axes.begin(), [&](int64_t given) { return axis(given); });
    std::sort(axes.begin(), axes.end());
    axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
    return axes;
}

Dims first_axes(size_t count) {
    Dims axes(count);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

}  // namespace aclbench
