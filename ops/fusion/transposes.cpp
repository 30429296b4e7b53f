// Joins permutes with each other, and with the matmul that reads them.

#include <algorithm>

#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

struct Permutation {
    Dims shape;
    Dims perm;

    bool operator==(const Permutation&) const = default;

    static Permutation of(const Node& node) { return {shape_of(node), node.keys.at("perm").integers()}; }

    Dims result() const {
        Dims extents(perm.size());
        std::ranges::transform(perm, extents.begin(), [&](int64_t axis) { return shape[axis]; });
        return extents;
    }

    /// With no axis of extent 1, and with the axes joined that stay neighbours. It has no axes if nothing moves.
    Permutation simplified() const {
        Permutation made = *this;
        for (const bool joins : {false, true}) {
            for (int64_t axis = std::ssize(made.shape); axis-- > 0;) {
                const auto place = std::ranges::find(made.perm, axis);
                if (joins ? place != made.perm.begin() && place[-1] == axis - 1 : made.shape[axis] == 1) {
                    made.shape[std::max<int64_t>(axis - 1, 0)] *= made.shape[axis];
                    made.shape.erase(made.shape.begin() + axis);
                    made.perm.erase(place);
                    std::ranges::for_each(made.perm, [&](int64_t& other) { other -= other > axis ? 1 : 0; });
                }
            }
        }
        return made.perm.size() > 1 ? made : Permutation{};
    }

    /// Splits an axis in two, of which the second has the extent `inner`.
    void split(int64_t axis, int64_t inner) {
        shape[axis] /= inner;
        shape.insert(shape.begin() + axis + 1, inner);
        std::ranges::for_each(perm, [&](int64_t& other) { other += other > axis ? 1 : 0; });
        perm.insert(std::ranges::find(perm, axis) + 1, axis + 1);
    }
};

/// Empty if the reshape between the two cuts across their axes.
std::optional<Permutation> composed(Permutation first, Permutation second) {
    first = first.simplified();
    second = second.simplified();
    if (first.perm.empty() || second.perm.empty()) {
        return first.perm.empty() ? second : first;
    }
    for (size_t axis = 0; axis < second.shape.size(); ++axis) {
        const int64_t made = first.result()[axis];
        const int64_t read = second.shape[axis];
        if (std::max(made, read) % std::min(made, read) != 0) {
            return std::nullopt;
        }
        if (made > read) {
            first.split(first.perm[axis], made / read);
        } else if (read > made) {
            second.split(static_cast<int64_t>(axis), read / made);
        }
    }
    std::ranges::for_each(second.perm, [&](int64_t& axis) { axis = first.perm[axis]; });
    const Permutation both = Permutation{first.shape, second.perm}.simplified();
    return std::ssize(both.shape) <= max_rank ? std::optional(both) : std::nullopt;
}

TensorId emit_permute(Graph& graph, TensorId id, const Permutation& given) {
    return given.simplified().perm.empty()
               ? id
               : emit(graph, Value::mapping({{"op", "permute"}, {"shape", given.shape}, {"perm", given.perm}}), {id});
}

Permutation matrix_transpose(int64_t batch, int64_t rows, int64_t columns) {
    return {{batch, rows, columns}, {0, 2, 1}};
}

}  // namespace

TensorId transposed_matrices(Graph& graph, TensorId id, int64_t batch, int64_t rows, int64_t columns) {
    const Permutation wanted = matrix_transpose(batch, rows, columns);
    const std::optional<Node> earlier = producer(graph, id, "permute");
    const std::optional<Permutation> both = earlier ? composed(Permutation::of(*earlier), wanted) : std::nullopt;
    return both ? emit_permute(graph, earlier->inputs[0], *both) : emit_permute(graph, id, wanted);
}

void merge_permutes(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if (node.op() != "permute" || graph.tensor(node.outputs[0]).count() == 0) {
        return;
    }
    if (const std::optional<Node> earlier = producer(graph, node.inputs[0], "permute")) {
        if (const std::optional<Permutation> both = composed(Permutation::of(*earlier), Permutation::of(node))) {
            rewriter.replace(node.outputs[0], [&] { return emit_permute(graph, earlier->inputs[0], *both); });
        }
    }
}

void fold_transposes(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if (node.op() != "matmul" || graph.tensor(node.outputs[0]).count() == 0) {
        return;
    }
    const int64_t batch = graph.tensor(node.outputs[0]).shape[0];
    Node changed = node;
    for (const size_t index : {0, 1}) {
        const char* key = index == 0 ? "transpose_a" : "transpose_b";
        const int64_t outer = node.keys.at(index == 0 ? "m" : "n").integer();
        const int64_t terms = node.keys.at("k").integer();
        const bool has_terms_last = flag_of(node, key) == (index == 1);
        const Permutation swap =
            matrix_transpose(batch, has_terms_last ? terms : outer, has_terms_last ? outer : terms);
        const std::optional<Node> permute = producer(graph, node.inputs[index], "permute");
        if (permute && Permutation::of(*permute).simplified() == swap.simplified()) {
            changed.keys.set(key, !flag_of(node, key));
            changed.inputs[index] = permute->inputs[0];
        }
    }
    if (changed.inputs != node.inputs) {
        const GraphTensor result = graph.tensor(node.outputs[0]);
        rewriter.replace(node.outputs[0], [&] {
            return emit(graph, changed.keys, changed.inputs, {{result.dtype, result.quant}});
        });
    }
}

}  // namespace aclbench::fusion
