#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace aclbench {

/// One use of an ONNX operator.
struct OnnxCall {
    /// The node of the file that the emitted nodes are attributed to.
    SourceNode source;
    /// With its domain in front, unless that is ONNX's own: "Conv", "com.microsoft.Gelu".
    std::string type;
    /// Of ONNX's own domain.
    int64_t opset = 0;
    /// An optional input that is left out is empty.
    std::vector<std::optional<TensorId>> inputs = {};
    /// Numbers, text and lists of them. A tensor is `{tensor: ID}`.
    Value attributes = Value::mapping();
    /// For each output, whether the node names it.
    std::vector<bool> wanted = {true};
    /// `import` has no values for the model's inputs.
    bool has_input_values = true;
};

/// An ONNX node while it is translated into nodes of the graph:
///
///     void translate_relu(Step& step) {
///         const int64_t count = step.count(0);
///         const Value keys = Value::mapping({{"op", "activation"}, {"fn", "relu"}, {"shape", Dims{count}}});
///         step.set_output(0, step.emit(keys, {step.input(0)}), step.shape(0));
///     }
///
/// Nothing is dropped silently: the node is refused if its translation leaves an input or an attribute unread, or a
/// wanted output unset. Members throw Refusal for what is missing or of the wrong kind, and a translation states its
/// own rules with `require`. The message follows the node's name, so it reads like "its mode 'x' is unknown".
///
/// An `index` counts the node's inputs or outputs. An `id` is a tensor of the graph.
class Step {
public:
    Step(Graph& graph, OnnxCall call);

    Graph& graph() const { return graph_; }
    const std::string& type() const { return call_.type; }
    int64_t opset() const { return call_.opset; }

    // Inputs. Each of these but the first two counts as reading the input.

    size_t input_count() const { return call_.inputs.size(); }
    bool has_input(size_t index) const { return index < input_count() && call_.inputs[index].has_value(); }
    TensorId input(size_t index) const;
    std::optional<TensorId> optional_input(size_t index) const;
    /// Empty for a scalar. It may have more axes than operators take: see `merge_axes` in axes.h.
    Dims shape(size_t index) const { return shape_of(input(index)); }
    int64_t rank(size_t index) const { return std::ssize(shape(index)); }
    int64_t count(size_t index) const { return element_count(shape(index)); }
    /// Never a quantized type: ONNX's 8-bit tensors are u8 and s8.
    DType dtype(size_t index) const { return dtype_of(input(index)); }
    /// It does not depend on the values of the model's inputs.
    bool is_constant(size_t index) const { return !graph_.tensor(input(index)).varies; }
    /// It is constant, or a given input of the model. Anything else is computed in the run, and should stay a tensor
    /// wherever an operator can take one.
    bool is_known(size_t index) const;

    // The values of an input, for shapes, axes and other settings. The references compute them if need be.

    std::vector<double> input_numbers(size_t index) const;
    /// The input must have one element.
    double input_number(size_t index) const;
    /// Exact for s64, so the largest integer, which models write for "to the end", stays what it is.
    Dims input_integers(size_t index) const;

    // Attributes. Without a fallback, the attribute is required.

    /// Does not count as reading it.
    bool has(std::string_view name) const { return call_.attributes.has(name); }
    int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
    bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback) != 0; }
    /// The shortest decimal that gives the stored float, so that a case shows 0.1 as 0.1.
    double real(std::string_view name, std::optional<double> fallback = {}) const;
    std::string text(std::string_view name, const std::optional<std::string>& fallback = {}) const;
    Dims integers(std::string_view name) const;
    Dims integers(std::string_view name, const Dims& fallback) const { return has(name) ? integers(name) : fallback; }
    std::vector<double> reals(std::string_view name) const;
    TensorId tensor(std::string_view name) const;
    /// An attribute that holds a number of TensorProto.DataType. 0 counts as absent.
    DType element_type(std::string_view name, std::optional<DType> fallback = {}) const;
    /// What older opsets give as an attribute and newer ones as an input.
    Dims attribute_or_input(std::string_view name, size_t index, const Dims& fallback = {}) const;
    /// For an attribute that cannot change the result of an inference, such as `momentum`.
    void ignore(std::string_view name) const;

    // Building.

    Dims shape_of(TensorId id) const { return graph_.tensor(id).shape; }
    DType dtype_of(TensorId id) const { return graph_.tensor(id).dtype; }
    /// Adds a node, and gives its first output in the shape that the operator gives it. `keys` are `op` and the
    /// operator's own keys. An input needs as many elements as the operator's tensor, but not its shape. An output
    /// that `types` does not reach has the operator's usual type.
    TensorId emit(const Value& keys, std::vector<TensorId> inputs, const std::vector<OutputType>& types = {});
    std::vector<TensorId> emit_all(const Value& keys, std::vector<TensorId> inputs,
                                   const std::vector<OutputType>& types = {});
    /// Translates another ONNX operator, as the newest opset defines it, and gives its first output:
    /// `step.call("Transpose", {id}, {{"perm", Dims{1, 0}}})`.
    TensorId call(const std::string& type, std::vector<std::optional<TensorId>> inputs,
                  std::vector<Value::Entry> attributes = {});
    std::vector<TensorId> call_all(const std::string& type, std::vector<std::optional<TensorId>> inputs,
                                   std::vector<Value::Entry> attributes, size_t outputs);
    /// These two give `id` itself if it already has the type or the shape.
    TensorId cast(TensorId id, DType dtype);
    TensorId reshaped(TensorId id, const Dims& shape);
    TensorId scalar(DType dtype, double number) { return graph_.add_numbers(dtype, {}, {number}); }
    /// An s64 vector, as ONNX's operators take for shapes and axes.
    TensorId integer_list(const Dims& numbers);

    // Outputs.

    size_t output_count() const { return call_.wanted.size(); }
    bool wants(size_t index) const { return index < output_count() && call_.wanted[index]; }
    /// Does nothing if the output is not wanted. A quantized tensor becomes u8 or s8.
    void set_output(size_t index, TensorId id);
    void set_output(size_t index, TensorId id, const Dims& shape) { set_output(index, reshaped(id, shape)); }

    /// A sentence for the summary of `import`, about something that its cases do not show.
    void remark(std::string text) { remarks_.push_back(std::move(text)); }
    const std::vector<std::string>& remarks() const { return remarks_; }

    /// Runs the translation of the node's type, and gives the wanted outputs.
    std::vector<std::optional<TensorId>> translate();

private:
    const Value& attribute(std::string_view name, Value::Kind kind) const;
    SharedItems input_items(size_t index) const;

    Graph& graph_;
    OnnxCall call_;
    mutable std::vector<bool> read_inputs_;
    mutable std::vector<std::string> read_attributes_;
    std::vector<std::optional<TensorId>> outputs_;
    std::vector<std::string> remarks_;
};

/// By the operator's type. Each group's file defines `Translations GROUP_translations()`, which translations.cpp lists.
using Translations = std::map<std::string, std::function<void(Step&)>>;

const Translations& onnx_translations();

/// The newest opset of ONNX's own domain that the translations follow.
constexpr int64_t newest_opset = 26;

}  // namespace aclbench
