#include <algorithm>
#include <map>

#include "check/answers.h"
#include "check/strided.h"
#include "graph/graph.h"

namespace aclbench {

namespace {

TensorDesc without_padding(const TensorDesc& tensor) {
    return TensorDesc::dense(tensor.name, tensor.role, tensor.dtype, tensor.shape, tensor.memory_order);
}

}  // namespace

SharedItems in_logical_order(const TensorDesc& tensor, SharedItems items) {
    if (std::ranges::is_sorted(tensor.memory_order)) {
        return items;
    }
    const auto logical = std::make_shared<Items>(items->size());
    gather(without_padding(tensor), items->data(), logical->data());
    return logical;
}

Items in_memory_order(const TensorDesc& tensor, Items items) {
    if (std::ranges::is_sorted(tensor.memory_order)) {
        return items;
    }
    Items stored(items.size());
    scatter(without_padding(tensor), items.data(), stored.data());
    return stored;
}

std::vector<Items> reference_outputs(const Case& computed, const std::vector<SharedItems>& inputs) {
    std::vector<const std::byte*> starts;
    std::ranges::transform(inputs, std::back_inserter(starts), [](const SharedItems& items) { return items->data(); });
    OwnAnswers answers;
    std::vector<Items> outputs;
    for (const Answer& answer : answers.compute(*computed.op, computed.problem, {}, {}, starts, {})) {
        outputs.push_back(in_memory_order(answer.output, stored_answer(answer)));
    }
    return outputs;
}

SharedItems Graph::evaluate(TensorId id) const {
    constexpr size_t most_bytes_kept = 1 << 16;
    std::map<TensorId, SharedItems> known;
    const auto note = [&](TensorId made, Items items) {
        const bool is_small = items.size() <= most_bytes_kept;
        known[made] = std::make_shared<const Items>(std::move(items));
        kept_[made] = is_small ? known[made] : nullptr;
    };
    // A stack of its own, since a chain of nodes can be longer than the call stack allows.
    std::vector<TensorId> pending{storage_of(id)};
    while (!pending.empty()) {
        const TensorId wanted = pending.back();
        const GraphTensor& tensor = tensors_[wanted];
        if (known.contains(wanted)) {
            pending.pop_back();
        } else if (kept_[wanted]) {
            known[wanted] = kept_[wanted];
        } else if (tensor.origin != GraphTensor::Origin::computed) {
            note(wanted, tensor.load());
        } else {
            const Node& node = nodes_[tensor.source];
            std::vector<SharedItems> inputs;
            for (const TensorId input : node.inputs) {
                if (const auto found = known.find(storage_of(input)); found != known.end()) {
                    inputs.push_back(found->second);
                } else {
                    pending.push_back(storage_of(input));
                }
            }
            if (inputs.size() == node.inputs.size()) {
                const Case computed = case_of(node);
                for (size_t index = 0; index < inputs.size(); ++index) {
                    inputs[index] = in_logical_order(computed.problem.tensors[index], inputs[index]);
                }
                std::vector<Items> outputs = reference_outputs(computed, inputs);
                for (size_t index = 0; index < outputs.size(); ++index) {
                    note(node.outputs[index], std::move(outputs[index]));
                }
            }
        }
    }
    return known.at(storage_of(id));
}

std::vector<double> Graph::numbers(TensorId id) const {
    std::vector<double> values(tensors_[id].count());
    decode(tensors_[id].dtype, evaluate(id)->data(), std::ssize(values), values.data());
    return values;
}

}  // namespace aclbench
