#pragma once

#include <vector>

#include "graph/graph.h"

namespace aclbench {

/// Devices are numbered within a plan, and this is the host's number.
constexpr size_t host_device = 0;

/// What planning needs to know of a node that has a backend.
struct PlacedNode {
    size_t device = host_device;
    /// With the padding and the formats that its kernel asks for.
    Problem problem;
    Requirements needs;
    /// For each tensor, the order in which its axes lie in the graph's tensor. See Node::inputs.
    std::vector<Dims> axis_orders;

    /// One of its tensors, with the axes in that order.
    TensorDesc graph_view(size_t index) const;
};

/// The same memory, with the axes listed in another order.
TensorDesc with_axes_in(const Dims& order, TensorDesc tensor);

/// One copy of a tensor, on one device and in one layout.
struct Slot {
    TensorId tensor = 0;
    TensorDesc desc;
    size_t device = host_device;
    /// It is filled before the first inference, and no step writes it.
    bool is_given = false;
    /// See Liberties::zero_tail_lanes.
    bool has_zero_tail = false;
    int64_t alignment = 1;
    int64_t overread_bytes = 0;
    size_t buffer = 0;
};

struct PlanStep {
    enum class Kind {
        node,
        copy,      ///< To another layout on the same device. One of the two is dense.
        transfer,  ///< To the same layout on another device.
    };
    Kind kind = Kind::node;
    size_t node = 0;
    /// Indices of slots.
    std::vector<size_t> inputs;
    std::vector<size_t> outputs;
};

struct PlannedBuffer {
    size_t device = host_device;
    BufferRequest request;
    /// It holds one slot after another, so nothing in it outlasts an inference.
    bool is_shared = false;
};

/// All that one inference does, in order, and the memory that it uses.
struct Plan {
    std::vector<Slot> slots;
    std::vector<PlanStep> steps;
    /// For each of the graph's outputs, a slot on the host.
    std::vector<size_t> outputs;
    std::vector<PlannedBuffer> buffers;
    /// The most bytes of computed tensors that are live at once, summed over the devices.
    int64_t live_bytes = 0;
};

/// For each node and each of its tensors, the most padding that the tensor's writer or any reader asks for. With it
/// they can all use one buffer.
std::vector<std::vector<Padding>> agree_on_padding(const Graph& graph, const std::vector<PlacedNode>& nodes);

/// Makes the slots and the steps. A tensor is copied only for a reader that is on another device than its writer, or
/// that cannot take the writer's layout.
Plan insert_transfers(const Graph& graph, const std::vector<PlacedNode>& nodes);

/// Gives each slot a buffer. Slots that are never live together share one.
void plan_memory(Plan& plan);

}  // namespace aclbench
