#include <algorithm>
#include <map>

#include "graph/plan.h"

namespace aclbench {

namespace {

/// The extents from the padded axis inwards. A side's padding means the same in all views that agree on these.
Dims extents_that_matter(const TensorDesc& view, const PaddingSide& side) {
    const bool pads_rows = side.amount == &Padding::top || side.amount == &Padding::bottom;
    const int axes = view.has_format ? view.rank() : std::min(view.rank(), pads_rows ? 2 : 1);
    return {view.shape.end() - axes, view.shape.end()};
}

}  // namespace

std::vector<std::vector<Padding>> agree_on_padding(const Graph& graph, const std::vector<PlacedNode>& nodes) {
    std::map<std::tuple<TensorId, const char*, Dims, std::string>, int64_t> most;
    std::vector<std::vector<Padding>> paddings(nodes.size());
    // The first round finds the most on each side, and the second hands it to everyone.
    for (int round = 0; round < 2; ++round) {
        for (size_t node = 0; node < nodes.size(); ++node) {
            const std::vector<TensorId> tensors = graph.nodes()[node].tensors();
            paddings[node].clear();
            for (size_t index = 0; index < tensors.size(); ++index) {
                const TensorDesc view = nodes[node].graph_view(index);
                Padding& own = paddings[node].emplace_back(view.padding);
                for (const PaddingSide& side : padding_sides) {
                    if (graph.tensor(tensors[index]).varies) {
                        int64_t& agreed = most[{graph.storage_of(tensors[index]), side.name,
                                                extents_that_matter(view, side), view.format_tag()}];
                        own.*side.amount = agreed = std::max(agreed, own.*side.amount);
                    }
                }
            }
        }
    }
    return paddings;
}

}  // namespace aclbench
