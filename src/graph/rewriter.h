#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "graph/graph.h"

namespace aclbench {

/// Which backend would run a node: 0 for the one under test, then 1, 2, ... for the fallbacks. It is negative, and
/// different for each `--assign` rule, if such a rule places the node.
using Preference = std::function<int(const Graph&, const Node&)>;

/// No backend takes the node.
constexpr int refused_by_all = std::numeric_limits<int>::max();

/// Replaces parts of a graph on behalf of a pass. It refuses a change that would take work away from the backend under
/// test, so a pass only has to match a pattern and to build what replaces it.
class Rewriter {
public:
    /// The graph must outlive it. With no preference, every valid change is made.
    explicit Rewriter(Graph& graph, Preference preference = {});

    Graph& graph() { return graph_; }
    const Graph& graph() const { return graph_; }
    int preference(const Node& node) const { return preference_ ? preference_(graph_, node) : 0; }

    /// Calls `visit` with a copy of each node that varies and is still in use, in order, and then tidies the graph.
    void for_each_node(const std::function<void(const Node&)>& visit);

    /// How many times the tensor is read, through any view. Being an output of the model counts once.
    int64_t uses(TensorId id) const { return uses_[graph_.storage_of(id)]; }

    /// Makes `old`, a node's output, a view of the tensor that `build` returns. `build` adds nodes with no sources.
    /// They get those of the nodes that the change leaves unused. Returns false, and changes nothing that is in use, if
    /// `build` throws Refusal or if a less preferred backend would get the work.
    bool replace(TensorId old, const std::function<TensorId()>& build);

private:
    bool is_in_use(const Node& node, const std::vector<int64_t>& uses) const;
    /// Adds to a tensor's uses. Gives the nodes that thereby come into use or fall out of it.
    std::vector<size_t> add_uses(TensorId id, int64_t more, std::vector<int64_t>& uses) const;
    bool keeps_placement(const std::vector<size_t>& removed, const std::vector<size_t>& added) const;

    Graph& graph_;
    Preference preference_;
    std::vector<int64_t> uses_;
};

}  // namespace aclbench
