// A border of zeros before a conv2d, and a relu after it, become its keys.

#include <algorithm>

#include "ops/fusion/match.h"

namespace aclbench::fusion {

void fold_activation(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if ((kind_of(node) != "relu" && kind_of(node) != "relu6") || !has_float_result(graph, node)) {
        return;
    }
    rewriter.replace(node.outputs[0], [&] {
        Node convolution = sole_producer(rewriter, node.inputs[0]);
        expect(convolution.op() == "conv2d" && !convolution.keys.has("activation"));
        return emit(graph, convolution.keys.set("activation", kind_of(node)), convolution.inputs,
                    {{graph.tensor(node.outputs[0]).dtype}});
    });
}

void fold_border(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if (node.op() != "conv2d" || !is_float(graph.tensor(node.inputs[0]).dtype) ||
        !producer(graph, node.inputs[0], "pad")) {
        return;
    }
    rewriter.replace(node.outputs[0], [&] {
        const Node pad = sole_producer(rewriter, node.inputs[0]);
        expect(pad.keys.at("mode").is_word("constant") &&
               (pad.inputs.size() == 1 || uniform_value(graph, pad.inputs[1]) == 0));
        Dims shape = shape_of(pad);
        Dims before = pad.keys.at("before").integers();
        Dims after = pad.keys.at("after").integers();
        Dims padded = graph.tensor(pad.outputs[0]).shape;
        if (shape.size() == 3) {  // A signal of one axis is an image of one row.
            shape.insert(shape.begin() + 2, 1);
            padded.insert(padded.begin() + 2, 1);
            before.insert(before.begin() + 2, 0);
            after.insert(after.begin() + 2, 0);
        }
        expect(padded == shape_of(node) && std::min(std::ranges::min(before), std::ranges::min(after)) >= 0 &&
               before[0] + before[1] + after[0] + after[1] == 0);
        Node changed = node;
        Value& border = *changed.keys.set("shape", shape).find("pad");
        for (const auto& [side, more] :
             {std::pair{"top", before[2]}, {"left", before[3]}, {"bottom", after[2]}, {"right", after[3]}}) {
            border.set(side, border.at(side).integer() + more);
        }
        changed.inputs[0] = pad.inputs[0];
        return emit(graph, changed.keys, changed.inputs);
    });
}

}  // namespace aclbench::fusion
