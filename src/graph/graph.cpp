#include "graph/graph.h"

#include <algorithm>
#include <queue>

#include "op/operator.h"
#include "op/schema.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

using Origin = GraphTensor::Origin;

Value quantization_key(const Quantization& quant) {
    const Value::List scales(quant.scales.begin(), quant.scales.end());
    return Value::mapping(
        {{"scale", scales.size() == 1 ? scales[0] : Value(scales)}, {"zero_point", quant.zero_point}});
}

Dims shape_in_memory(const TensorDesc& tensor) {
    Dims shape;
    for (const int64_t axis : tensor.is_scalar ? Dims{} : tensor.memory_order) {
        shape.push_back(tensor.shape[axis]);
    }
    return shape;
}

size_t last_position(const Node& node) {
    size_t last = 0;
    for (const SourceNode& source : node.sources) {
        last = std::max(last, source.position);
    }
    return last;
}

}  // namespace

TensorDesc GraphTensor::desc() const {
    TensorDesc made = TensorDesc::dense(name, Role::input, dtype, {count()});
    if (std::ssize(shape) <= max_rank) {
        made = TensorDesc::dense(name, Role::input, dtype, shape);
    }
    made.quant = quant;
    return made;
}

TensorId Graph::add(GraphTensor tensor) {
    require(std::ranges::all_of(tensor.shape, [](int64_t extent) { return extent >= 0; }),
            "the shape {} has a negative extent", format_shape(tensor.shape));
    tensors_.push_back(std::move(tensor));
    kept_.emplace_back();
    return tensors_.size() - 1;
}

TensorId Graph::add_input(std::string name, DType dtype, Dims shape, std::function<Items()> load) {
    return add({std::move(name), dtype, std::move(shape), {}, Origin::input, 0, std::move(load), true});
}

TensorId Graph::add_constant(std::string name, DType dtype, Dims shape, std::function<Items()> load) {
    return add({std::move(name), dtype, std::move(shape), {}, Origin::constant, 0, std::move(load)});
}

TensorId Graph::add_numbers(DType dtype, Dims shape, const std::vector<double>& numbers) {
    require(element_count(shape) == std::ssize(numbers), "{} numbers do not fill the shape {}", numbers.size(),
            format_shape(shape));
    Items items(numbers.size() * item_size(dtype));
    encode(dtype, numbers.data(), std::ssize(numbers), items.data());
    return add_constant("", dtype, std::move(shape), [items = std::move(items)] { return items; });
}

TensorId Graph::reshaped(TensorId id, Dims shape) {
    const GraphTensor& old = tensors_[id];
    require(element_count(shape) == old.count(), "the {} elements of the shape {} do not fill the shape {}",
            old.count(), format_shape(old.shape), format_shape(shape));
    return add({old.name, old.dtype, std::move(shape), old.quant, Origin::view, id, {}, old.varies});
}

TensorId Graph::retyped(TensorId id, const OutputType& type) {
    const GraphTensor& old = tensors_[id];
    require(item_size(type.dtype) == item_size(old.dtype), "{} cannot be read as {}", dtype_name(old.dtype),
            dtype_name(type.dtype));
    return add({old.name, type.dtype, old.shape, type.quant, Origin::view, id, {}, old.varies});
}

Case Graph::resolve(const Node& node, const std::vector<OutputType>& types, const Value& settings,
                    uint64_t seed) const {
    const CatalogueEntry* entry = catalogue_->find(node.op());
    require(entry != nullptr, "there is no operator {}", node.op());
    Value keys = node.keys;
    for (const auto& [name, value] : settings.entries()) {
        keys.set(name, value);
    }
    Case made;
    try {
        const std::vector<TensorSpec> specs = present_tensors(*entry->op, operator_keys(*entry->op, keys));
        const auto inputs = std::ranges::count_if(specs, [](const auto& spec) { return spec.role != Role::output; });
        require(inputs == std::ssize(node.inputs), "{} takes {} inputs, not {}", node.op(), inputs, node.inputs.size());
        Value dtypes = Value::mapping();
        Value quants = Value::mapping();
        for (size_t index = 0; index < std::min(specs.size(), node.inputs.size() + types.size()); ++index) {
            const OutputType type = index < node.inputs.size() ? OutputType{tensors_[node.inputs[index]].dtype,
                                                                            tensors_[node.inputs[index]].quant}
                                                               : types[index - node.inputs.size()];
            dtypes.set(specs[index].name, dtype_name(type.dtype));
            if (is_quantized(type.dtype) && !type.quant.scales.empty()) {
                quants.set(specs[index].name, quantization_key(type.quant));
            }
        }
        keys.set("dtype", std::move(dtypes));
        if (!quants.entries().empty()) {
            keys.set("quant", std::move(quants));
        }
        made = resolve_case(keys, *catalogue_, seed);
    } catch (const InputError& error) {
        throw Refusal(error.what());
    }
    require(made.validity);
    for (size_t index = 0; index < node.inputs.size(); ++index) {
        const TensorDesc& wanted = made.problem.tensors[index];
        require(wanted.count() == tensors_[node.inputs[index]].count(), "{} of {} needs the shape {}, but has {}",
                wanted.name, node.op(), wanted.shape_text(), format_shape(tensors_[node.inputs[index]].shape));
    }
    return made;
}

std::vector<TensorId> Graph::add_node(std::vector<SourceNode> sources, Value keys, std::vector<TensorId> inputs,
                                      const std::vector<OutputType>& types) {
    Node node{std::move(sources), std::move(keys), std::move(inputs), {}};
    const Case made = resolve(node, types, Value::mapping(), 0);
    const bool varies = std::ranges::any_of(node.inputs, [&](TensorId id) { return tensors_[id].varies; });
    for (const TensorDesc& output : made.problem.outputs()) {
        node.outputs.push_back(add(
            {"", output.dtype, shape_in_memory(output), output.quant, Origin::computed, nodes_.size(), {}, varies}));
    }
    return nodes_.emplace_back(std::move(node)).outputs;
}

Case Graph::case_of(const Node& node, const Value& settings, uint64_t seed) const {
    std::vector<OutputType> types;
    types.reserve(node.outputs.size());
    for (const TensorId id : node.outputs) {
        types.push_back({tensors_[id].dtype, tensors_[id].quant});
    }
    return resolve(node, types, settings, seed);
}

void Graph::replace(TensorId old, TensorId replacement) {
    require(tensors_[old].bytes() == tensors_[replacement].bytes(), "a tensor of {} bytes cannot replace one of {}",
            tensors_[replacement].bytes(), tensors_[old].bytes());
    if (tensors_[old].origin == Origin::computed) {
        // The node may stay for another of its outputs, so it still needs somewhere to write this one.
        const TensorId unused = add(tensors_[old]);
        std::ranges::replace(nodes_[tensors_[old].source].outputs, old, unused);
    }
    if (GraphTensor& storage = tensors_[storage_of(replacement)]; storage.name.empty()) {
        storage.name = tensors_[old].name;
    }
    tensors_[old].origin = Origin::view;
    tensors_[old].source = replacement;
    tensors_[old].load = nullptr;
    kept_[old] = nullptr;
}

void Graph::tidy() {
    // How many inputs each needed node still waits for, and which nodes read each node's outputs.
    std::vector<int64_t> waits(nodes_.size(), -1);
    std::vector<std::vector<size_t>> readers(nodes_.size());
    std::vector<size_t> needed;
    const auto need = [&](TensorId id) {
        const std::optional<size_t> producer = producer_of(id);
        if (producer && waits[*producer] < 0) {
            waits[*producer] = 0;
            needed.push_back(*producer);
        }
        return producer;
    };
    std::ranges::for_each(outputs_, need);
    using Ready = std::pair<size_t, size_t>;
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
    for (size_t next = 0; next < needed.size(); ++next) {
        const size_t node = needed[next];
        for (const TensorId id : nodes_[node].inputs) {
            if (const std::optional<size_t> producer = need(id)) {
                readers[*producer].push_back(node);
                ++waits[node];
            }
        }
        if (waits[node] == 0) {
            ready.emplace(last_position(nodes_[node]), node);
        }
    }
    std::vector<Node> sorted;
    while (!ready.empty()) {
        const size_t node = ready.top().second;
        ready.pop();
        for (const size_t reader : readers[node]) {
            if (--waits[reader] == 0) {
                ready.emplace(last_position(nodes_[reader]), reader);
            }
        }
        for (const TensorId id : nodes_[node].outputs) {
            tensors_[id].source = sorted.size();
        }
        sorted.push_back(std::move(nodes_[node]));
    }
    nodes_ = std::move(sorted);
}

TensorId Graph::storage_of(TensorId id) const {
    while (tensors_[id].origin == Origin::view) {
        id = tensors_[id].source;
    }
    return id;
}

std::optional<size_t> Graph::producer_of(TensorId id) const {
    const GraphTensor& storage = tensors_[storage_of(id)];
    return storage.origin == Origin::computed ? std::optional(storage.source) : std::nullopt;
}

std::vector<int64_t> Graph::use_counts() const {
    std::vector<int64_t> counts(tensors_.size());
    const auto count = [&](TensorId id) { ++counts[storage_of(id)]; };
    for (const Node& node : nodes_) {
        std::ranges::for_each(node.inputs, count);
    }
    std::ranges::for_each(outputs_, count);
    return counts;
}

}  // namespace aclbench
