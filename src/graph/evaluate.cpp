#include <algorithm>
#include <map>

#include "check/answers.h"
#include "graph/graph.h"

namespace aclbench {

std::vector<Items> reference_outputs(const Case& computed, const std::vector<const std::byte*>& inputs) {
    OwnAnswers answers;
    std::vector<Items> outputs;
    for (const Answer& answer : answers.compute(*computed.op, computed.problem, {}, {}, inputs, {})) {
        outputs.push_back(stored_answer(answer));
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
            std::vector<const std::byte*> inputs;
            for (const TensorId input : node.inputs) {
                if (const auto found = known.find(storage_of(input)); found != known.end()) {
                    inputs.push_back(found->second->data());
                } else {
                    pending.push_back(storage_of(input));
                }
            }
            if (inputs.size() == node.inputs.size()) {
                std::vector<Items> outputs = reference_outputs(case_of(node), inputs);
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
