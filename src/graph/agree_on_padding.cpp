#include <algorithm>
#include <map>

#include "graph/plan.h"

namespace aclbench {

std::vector<std::vector<Padding>> agree_on_padding(const Graph& graph, const std::vector<PlacedNode>& nodes) {
    // Padding counts along a tensor's innermost axes, so it means the same only to those who see the same shape.
    std::map<std::tuple<TensorId, Dims, std::string>, Padding> most;
    std::vector<std::vector<const Padding*>> groups(nodes.size());
    for (size_t node = 0; node < nodes.size(); ++node) {
        const std::vector<TensorId> tensors = graph.nodes()[node].tensors();
        for (size_t index = 0; index < tensors.size(); ++index) {
            const Padding& own = nodes[node].problem.tensors[index].padding;
            if (!graph.tensor(tensors[index]).varies) {
                groups[node].push_back(&own);
                continue;
            }
            const TensorDesc view = nodes[node].graph_view(index);
            Padding& agreed = most[{graph.storage_of(tensors[index]), view.shape, view.format_tag()}];
            for (const PaddingSide& side : padding_sides) {
                agreed.*side.amount = std::max(agreed.*side.amount, own.*side.amount);
            }
            groups[node].push_back(&agreed);
        }
    }
    std::vector<std::vector<Padding>> paddings(nodes.size());
    for (size_t node = 0; node < nodes.size(); ++node) {
        for (const Padding* agreed : groups[node]) {
            paddings[node].push_back(*agreed);
        }
    }
    return paddings;
}

}  // namespace aclbench
