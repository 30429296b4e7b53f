#pragma once

#include "import/onnx_model.h"

namespace aclbench {

/// A node with what is known of its inputs. Members throw Refusal for what is missing or of the wrong kind.
struct OnnxStep {
    const OnnxNode& node;
    int64_t opset;
    std::vector<OnnxTensor> inputs;

    bool has_input(size_t index) const;
    const OnnxTensor& input(size_t index) const;
    const Dims& shape(size_t index) const;
    const std::vector<double>& values(size_t index) const;

    int64_t integer(std::string_view name, int64_t fallback) const;
    double real(std::string_view name, double fallback) const;
    std::string text(std::string_view name, const std::string& fallback) const;
    Dims integers(std::string_view name, const Dims& fallback) const;
    /// What older opsets give as an attribute and newer ones as an input.
    Dims attribute_or_input(std::string_view name, size_t index, const Dims& fallback) const;

    /// An axis of the first input, counted from 0.
    int64_t axis(int64_t given) const;
    /// The axes of a Reduce node, sorted.
    Dims reduced_axes() const;
};

/// The shapes of operators that are newer than some ONNX libraries, or have changed since. Empty for the others.
std::vector<OnnxTensor> newer_output_shapes(const OnnxStep& step);

/// The elements of a small first output, where the node is one that models compute their shapes with.
std::optional<std::vector<double>> fold_values(const OnnxStep& step, const OnnxTensor& output);

/// The keys of the cases that do a node's work, in order. Throws Refusal, with the reason, if there are none.
std::vector<Value> cases_of_node(const OnnxStep& step);

/// 0, 1, ..., count - 1.
Dims first_axes(size_t count);

}  // namespace aclbench
