#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "op/case.h"
#include "op/catalogue.h"

namespace aclbench {

using TensorId = size_t;

/// A tensor's stored items, dense and in logical order.
using Items = std::vector<std::byte>;
using SharedItems = std::shared_ptr<const Items>;

/// A value in a model. It says nothing of memory: layouts and buffers are planned later.
struct GraphTensor {
    enum class Origin {
        input,     ///< The user gives it, or it is seeded.
        constant,  ///< A weight, or a folded value.
        computed,  ///< The output of the node `source`.
        view,      ///< The items of the tensor `source`, with another shape or another type of the same size.
    };

    std::string name;
    DType dtype = DType::f32;
    /// Empty for a scalar.
    Dims shape = {};
    Quantization quant = {};
    Origin origin = Origin::constant;
    size_t source = 0;
    /// Of an input or a constant. It is called only if the items are needed, so a model's weights are never all in
    /// memory at once. It may throw InputError.
    std::function<Items()> load = {};
    /// Its values depend on those of the model's inputs.
    bool varies = false;

    int64_t count() const { return element_count(shape); }
    int64_t bytes() const { return desc().dense_bytes(); }
    TensorDesc desc() const;
};

/// A node of the model's file.
struct SourceNode {
    std::string name;
    std::string type;
    /// Its place among the file's nodes.
    size_t position = 0;
};

/// One case of an operator, with the tensors that it reads and writes.
struct Node {
    /// Several after fusing. One node of the file may also be the source of several.
    std::vector<SourceNode> sources;
    /// `op` and the operator's own keys. Types and quantizations come from the tensors.
    Value keys;
    /// In the order of Problem::tensors. Each has as many elements as the problem's tensor, in any shape. They follow
    /// that tensor's memory order, so under `layout: nhwc` the graph's tensor has its channels last.
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;

    const std::string& op() const { return keys.at("op").text(); }
    /// The inputs, then the outputs.
    std::vector<TensorId> tensors() const {
        std::vector<TensorId> all = inputs;
        all.insert(all.end(), outputs.begin(), outputs.end());
        return all;
    }
};

/// The type of a node's output.
struct OutputType {
    DType dtype;
    Quantization quant = {};
};

/// A model with fixed shapes, as cases of operators. Each node comes after those whose outputs it reads.
class Graph {
public:
    /// The catalogue must outlive it.
    explicit Graph(const Catalogue& catalogue) : catalogue_(&catalogue) {}

    const Catalogue& catalogue() const { return *catalogue_; }
    const std::vector<Node>& nodes() const { return nodes_; }
    const GraphTensor& tensor(TensorId id) const { return tensors_[id]; }
    size_t tensor_count() const { return tensors_.size(); }

    // Building. A reference to a tensor or a node does not survive these.

    TensorId add_input(std::string name, DType dtype, Dims shape, std::function<Items()> load);
    TensorId add_constant(std::string name, DType dtype, Dims shape, std::function<Items()> load);
    /// The numbers are rounded to the type.
    TensorId add_numbers(DType dtype, Dims shape, const std::vector<double>& numbers);
    /// Throws Refusal unless the number of elements stays.
    TensorId reshaped(TensorId id, Dims shape);
    /// The same bytes as another type of the same size, such as u8 as qasymm8.
    TensorId retyped(TensorId id, const OutputType& type);
    /// Gives the outputs, in the shapes that the operator gives them. One that `types` does not reach has the
    /// operator's usual type. Throws Refusal if the case is invalid.
    std::vector<TensorId> add_node(std::vector<SourceNode> sources, Value keys, std::vector<TensorId> inputs,
                                   const std::vector<OutputType>& types = {});
    void set_name(TensorId id, std::string name) { tensors_[id].name = std::move(name); }
    void add_output(TensorId id) { outputs_.push_back(id); }
    const std::vector<TensorId>& outputs() const { return outputs_; }

    // Rewriting.

    /// Makes `old` a view of `replacement`, which has as many bytes and does not depend on it. Call `tidy` afterwards.
    void replace(TensorId old, TensorId replacement);
    /// Removes the nodes on which no output depends, and puts the others back in the order of the file.
    void tidy();
    void set_sources(size_t node, std::vector<SourceNode> sources) { nodes_[node].sources = std::move(sources); }

    // Asking.

    /// The tensor that holds the items: itself, unless it is a view.
    TensorId storage_of(TensorId id) const;
    /// The index of the node that computes it, looking through views.
    std::optional<size_t> producer_of(TensorId id) const;
    /// Whether its outputs depend on the model's inputs.
    bool varies(const Node& node) const { return tensors_[node.outputs.front()].varies; }
    /// For each tensor that is no view, how many times the nodes read it or a view of it. Being an output counts once.
    std::vector<int64_t> use_counts() const;
    /// `settings` are further keys of the case, such as `padding`. Throws Refusal if the case is invalid.
    Case case_of(const Node& node, const Value& settings = Value::mapping(), uint64_t seed = 0) const;

    /// Computes a tensor with the operators' references, from the constants and the inputs. Small results are kept.
    SharedItems evaluate(TensorId id) const;
    /// The same as numbers, with no quantization applied.
    std::vector<double> numbers(TensorId id) const;

private:
    TensorId add(GraphTensor tensor);
    Case resolve(const Node& node, const std::vector<OutputType>& types, const Value& settings, uint64_t seed) const;

    const Catalogue* catalogue_;
    std::vector<GraphTensor> tensors_;
    std::vector<Node> nodes_;
    std::vector<TensorId> outputs_;
    mutable std::vector<SharedItems> kept_;
};

// A reference takes a tensor's items in logical order, and a graph holds them in the tensor's memory order.
SharedItems in_logical_order(const TensorDesc& tensor, SharedItems items);
Items in_memory_order(const TensorDesc& tensor, Items items);

/// The reference's outputs, rounded to their types and in memory order. The inputs are in logical order.
std::vector<Items> reference_outputs(const Case& computed, const std::vector<SharedItems>& inputs);

}  // namespace aclbench
