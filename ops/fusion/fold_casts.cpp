// A model in f16 or bf16 widens the input of a norm or a softmax, and narrows the result. The operators compute in f32
// and round once anyway.

#include "ops/fusion/match.h"

namespace aclbench::fusion {

void fold_casts(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if (node.op() != "cast" || !has_float_result(graph, node)) {
        return;
    }
    const DType narrow = graph.tensor(node.outputs[0]).dtype;
    rewriter.replace(node.outputs[0], [&] {
        Node inner = sole_producer(rewriter, node.inputs[0]);
        expect(graph.tensor(node.inputs[0]).dtype == DType::f32 &&
               (inner.op() == "norm" || inner.op() == "softmax" || inner.op() == "activation"));
        for (TensorId& input : inner.inputs) {
            const std::optional<Node> widening = producer(graph, input, "cast");
            if (widening && graph.tensor(widening->inputs[0]).dtype == narrow) {
                input = widening->inputs[0];
                continue;
            }
            const std::vector<double> numbers = small_constant(graph, input);
            input = graph.add_numbers(narrow, graph.tensor(input).shape, numbers);
            expect(graph.numbers(input) == numbers);
        }
        return emit(graph, inner.keys, inner.inputs);
    });
}

}  // namespace aclbench::fusion
