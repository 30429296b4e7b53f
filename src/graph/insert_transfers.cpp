#include <algorithm>
#include <map>

#include "graph/plan.h"

namespace aclbench {
namespace {

/// The extents and strides that are left once axes of one element are dropped, and neighbours without a gap are merged.
std::vector<std::pair<int64_t, int64_t>> merged_axes(const TensorDesc& tensor) {
    std::vector<std::pair<int64_t, int64_t>> axes;
    for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
        if (!axes.empty() && tensor.strides[axis] == axes.back().first * axes.back().second) {
            axes.back().first *= tensor.shape[axis];
        } else if (tensor.shape[axis] > 1) {
            axes.emplace_back(tensor.shape[axis], tensor.strides[axis]);
        }
    }
    return axes;
}

/// Whether each item lies in the same place, although a view may have given the two different shapes.
bool have_same_layout(const Slot& first, const Slot& second) {
    const TensorDesc& a = first.desc;
    const TensorDesc& b = second.desc;
    if (a.count() == 0 || std::tie(a.offset, a.span, a.inner_blocks, first.has_zero_tail) !=
                              std::tie(b.offset, b.span, b.inner_blocks, second.has_zero_tail)) {
        return a.count() == 0;
    }
    return a.inner_blocks.empty() ? merged_axes(a) == merged_axes(b) : a.shape == b.shape && a.strides == b.strides;
}

class Planner {
public:
    explicit Planner(const Graph& graph) : graph_(graph) {}

    void add_node(size_t index, const PlacedNode& placed) {
        const Node& node = graph_.nodes()[index];
        const std::vector<TensorId> tensors = node.tensors();
        PlanStep step{PlanStep::Kind::node, index, {}, {}};
        for (size_t place = 0; place < tensors.size(); ++place) {
            Slot wanted{graph_.storage_of(tensors[place]), placed.graph_view(place), placed.device};
            wanted.has_zero_tail = placed.needs.liberties.zero_tail_lanes && !wanted.desc.inner_blocks.empty();
            const bool is_output = place >= node.inputs.size();
            const size_t slot = is_output ? add_slot(wanted) : provide(wanted);
            (is_output ? step.outputs : step.inputs).push_back(slot);
            Slot& chosen = plan_.slots[slot];
            chosen.alignment = std::max(chosen.alignment, placed.needs.alignment);
            chosen.overread_bytes = std::max(chosen.overread_bytes, placed.needs.liberties.overread_bytes);
        }
        plan_.steps.push_back(std::move(step));
    }

    Plan finish() {
        for (const TensorId output : graph_.outputs()) {
            const TensorId storage = graph_.storage_of(output);
            const bool is_computed = graph_.producer_of(storage).has_value();
            Slot wanted =
                is_computed ? plan_.slots[copies_[storage].front()] : Slot{storage, graph_.tensor(storage).desc()};
            wanted.device = host_device;
            plan_.outputs.push_back(provide(wanted));
        }
        return std::move(plan_);
    }

private:
    size_t add_slot(const Slot& slot) {
        copies_[slot.tensor].push_back(plan_.slots.size());
        plan_.slots.push_back(slot);
        return plan_.slots.size() - 1;
    }

    std::optional<size_t> find(const Slot& wanted) {
        for (const size_t slot : copies_[wanted.tensor]) {
            if (plan_.slots[slot].device == wanted.device && have_same_layout(plan_.slots[slot], wanted)) {
                return slot;
            }
        }
        return std::nullopt;
    }

    /// A slot like `wanted`. If there is none yet, a step makes it from `source`.
    size_t derive(size_t source, PlanStep::Kind kind, const Slot& wanted) {
        if (const std::optional<size_t> existing = find(wanted)) {
            return *existing;
        }
        const size_t slot = add_slot(wanted);
        plan_.slots[slot].is_given = false;
        plan_.steps.push_back({kind, 0, {source}, {slot}});
        return slot;
    }

    size_t provide(Slot wanted) {
        if (!graph_.tensor(wanted.tensor).varies) {
            wanted.is_given = true;
            // A kernel may free a constant once it has packed it, so that constant's slot is not shared.
            if (wanted.desc.role == Role::constant) {
                plan_.slots.push_back(wanted);
                return plan_.slots.size() - 1;
            }
            const std::optional<size_t> existing = find(wanted);
            return existing ? *existing : add_slot(wanted);
        }
        if (const std::optional<size_t> existing = find(wanted)) {
            return *existing;
        }
        if (copies_[wanted.tensor].empty()) {  // One of the model's inputs, which start on the host.
            Slot input = wanted;
            input.device = host_device;
            input.is_given = true;
            add_slot(input);
        }
        size_t slot = copies_[wanted.tensor].front();
        Slot moved = plan_.slots[slot];
        moved.device = wanted.device;
        slot = derive(slot, PlanStep::Kind::transfer, moved);
        if (!have_same_layout(moved, wanted)) {
            const TensorDesc dense = TensorDesc::dense("", Role::input, moved.desc.dtype, moved.desc.shape);
            slot = derive(slot, PlanStep::Kind::copy, {wanted.tensor, dense, wanted.device});
            slot = derive(slot, PlanStep::Kind::copy, wanted);
        }
        return slot;
    }

    const Graph& graph_;
    Plan plan_;
    /// Each tensor's slots. The first is its writer's.
    std::map<TensorId, std::vector<size_t>> copies_;
};

}  // namespace

TensorDesc with_axes_in(const Dims& order, TensorDesc tensor) {
    const TensorDesc given = tensor;
    const auto place_of = [&](int64_t axis) { return std::ranges::find(order, axis) - order.begin(); };
    for (size_t place = 0; place < order.size(); ++place) {
        tensor.shape[place] = given.shape[order[place]];
        tensor.strides[place] = given.strides[order[place]];
        tensor.memory_order[place] = place_of(given.memory_order[place]);
    }
    for (InnerBlock& block : tensor.inner_blocks) {
        block.axis = place_of(block.axis);
    }
    tensor.quant = {};
    return tensor;
}

TensorDesc PlacedNode::graph_view(size_t index) const {
    return with_axes_in(axis_orders[index], problem.tensors[index]);
}

Plan insert_transfers(const Graph& graph, const std::vector<PlacedNode>& nodes) {
    Planner planner(graph);
    for (size_t node = 0; node < nodes.size(); ++node) {
        planner.add_node(node, nodes[node]);
    }
    return planner.finish();
}

}  // namespace aclbench
