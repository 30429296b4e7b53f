#include "graph/passes.h"

namespace aclbench {

void fold_constants(Graph& graph) {
    graph.tidy();
    const auto unfolded = std::make_shared<const Graph>(graph);
    for (const Node& node : unfolded->nodes()) {
        for (size_t index = 0; index < node.outputs.size() && !unfolded->varies(node); ++index) {
            const TensorId id = node.outputs[index];
            const GraphTensor& tensor = unfolded->tensor(id);
            graph.replace(id, graph.add_constant(tensor.name, tensor.dtype, tensor.shape,
                                                 [unfolded, id] { return *unfolded->evaluate(id); }));
        }
    }
    graph.tidy();
}

}  // namespace aclbench
