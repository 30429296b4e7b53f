#pragma once

#include <functional>
#include <vector>

#include "graph/plan.h"
#include "model/placer.h"
#include "worker/model_protocol.h"

namespace aclbench {

/// The passes that know operators, such as fusions.
using Passes = std::function<void(Rewriter&)>;

/// A model as one backend under test runs it.
struct PlacedModel {
    size_t under_test = 0;
    Graph graph;
    /// One for each of the graph's nodes.
    std::vector<NodePlacement> nodes = {};
    /// Empty if a node is refused.
    LoadedModel loaded = {};
    /// For each of the loaded backends and devices, the index of a target that has it.
    std::vector<size_t> backend_targets = {};
    std::vector<std::string> device_names = {};

    const Plan& plan() const { return loaded.plan; }
    bool has_refused_node() const;
};

/// Rewrites the graph, gives each node a backend, and plans transfers and memory. `passes` may be empty. Throws
/// InputError, also if the model does not fit in memory.
PlacedModel place_model(Graph graph, const Passes& passes, CaseRunner& runner, const PlacementRules& rules,
                        size_t under_test);

/// The name that stands for a node in messages.
std::string name_of(const Node& node);

}  // namespace aclbench
