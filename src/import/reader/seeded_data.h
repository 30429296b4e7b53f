#pragma once

#include <map>
#include <memory>

#include "import/onnx/step.h"

namespace aclbench {

struct SeededTensor;

/// Makes the data of the inputs that the user does not give, and of the weights that are absent. What a tensor holds
/// follows from the nodes that use it, so that indices are valid and activations keep an ordinary size at any depth.
class SeededData {
public:
    /// With `only_quantization`, loading anything but a scale or a zero point throws Refusal.
    SeededData(uint64_t seed, bool only_quantization) : seed_(seed), only_quantization_(only_quantization) {}

    TensorId add(Graph& graph, const std::string& name, DType dtype, const Dims& shape, GraphTensor::Origin origin);
    bool empty() const { return by_name_.empty(); }

    /// These are called before and after a node is translated.
    void note_uses(const Graph& graph, const OnnxCall& call);
    void note_result(const Graph& graph, const OnnxCall& call, TensorId output);
    /// A translation may read values that a later node changes. So the model is translated again after this call,
    /// from which on nothing changes.
    void settle() { is_settled_ = true; }

private:
    /// What a tensor has to do with the seeded ones.
    struct Trace {
        /// It is this tensor, perhaps rearranged, converted or dequantized.
        std::shared_ptr<SeededTensor> copy_of;
        /// It is a product with these weights, perhaps with a bias.
        std::shared_ptr<SeededTensor> product_of;
        /// The scale with which it was dequantized.
        std::optional<TensorId> scale;
    };

    Trace trace_of(const Graph& graph, const OnnxCall& call, size_t input) const;
    /// These two give the weights that the node's output is a product of.
    std::shared_ptr<SeededTensor> note_product(const Graph& graph, const OnnxCall& call, size_t weights, size_t bias);
    std::shared_ptr<SeededTensor> note_sum(const Graph& graph, const OnnxCall& call);
    void note_lookup(const Graph& graph, const OnnxCall& call, size_t indices);

    uint64_t seed_;
    bool only_quantization_;
    bool is_settled_ = false;
    std::map<std::pair<std::string, Dims>, std::shared_ptr<SeededTensor>> by_name_;
    /// By the tensor that holds the items.
    std::map<TensorId, Trace> traces_;
};

}  // namespace aclbench
