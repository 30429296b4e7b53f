#include "ops/fusion/choose_layouts.h"

#include <algorithm>
#include <map>

#include "op/operator.h"

namespace aclbench {
namespace {

constexpr size_t image_rank = 4;

const Dims& to_channels_last() {
    static const Dims order{0, 2, 3, 1};
    return order;
}

/// Where each axis of nchw lies in nhwc. It is also the permutation from nhwc back to nchw.
const Dims& to_channels_first() {
    static const Dims order{0, 3, 1, 2};
    return order;
}

template <class List>
List permuted(const List& items, const Dims& order) {
    List result;
    std::ranges::transform(order, std::back_inserter(result), [&](int64_t axis) { return items[axis]; });
    return result;
}

Dims as_image(Dims shape) {
    require(shape.size() <= image_rank, "it has too many axes");
    shape.insert(shape.begin(), image_rank - shape.size(), 1);
    return shape;
}

bool is_same_in_both_layouts(const Dims& image) {
    return image[1] == 1 || image[2] * image[3] == 1;
}

const Operator& operator_of(const Graph& graph, const Node& node) {
    return *graph.catalogue().find(node.op())->op;
}

bool has_layout_key(const Graph& graph, const Node& node) {
    return std::ranges::count(operator_of(graph, node).keys, "layout", &Key::name) > 0;
}

/// These operators mean the same on permuted tensors, if their keys are permuted too.
bool treats_axes_alike(const Node& node) {
    constexpr std::array names{"activation", "unary",  "binary", "comparison", "where", "cast",  "quantize",
                               "dequantize", "concat", "reduce", "softmax",    "pad",   "slice", "tile"};
    return std::ranges::count(names, node.op()) > 0 && !node.keys.has("block_size");
}

/// Throws Refusal if a key has no meaning in the other layout.
Value keys_for_channels_last(const Operator& op, const Value& resolved, Value keys) {
    const auto moved_shape = [](const Value& shape) {
        return Value(permuted(as_image(shape.integers()), to_channels_last()));
    };
    const auto moved_axis = [](const Value& axis) { return Value(to_channels_first()[(axis.integer() + 4) % 4]); };
    for (const Key& key : op.keys) {
        Value value = resolved.has(key.name) ? resolved.at(key.name) : Value();
        value = value.is(Value::Kind::null) && keys.has(key.name) ? keys.at(key.name) : value;
        if (value.is(Value::Kind::null)) {
            continue;
        }
        if (key.kind == KeyKind::shape) {
            keys.set(key.name, moved_shape(value));
        } else if (key.kind == KeyKind::axis) {
            keys.set(key.name, moved_axis(value));
        } else if ((key.kind == KeyKind::shapes || key.kind == KeyKind::axes) && value.is(Value::Kind::list)) {
            for (Value& item : value.list()) {
                item = key.kind == KeyKind::axes ? moved_axis(item) : moved_shape(item);
            }
            keys.set(key.name, value);
        } else if (key.is_per_axis() && value.is(Value::Kind::list) && value.list().size() > 1) {
            require(value.list().size() == image_rank, "it has no value for some axis");
            keys.set(key.name, permuted(value.list(), to_channels_last()));
        }
    }
    return keys;
}

class LayoutChooser {
public:
    explicit LayoutChooser(Rewriter& rewriter) : rewriter_(rewriter), graph_(rewriter.graph()) {
        // For a single operator, the two changes of layout would cost more than they gain.
        has_chains_ = std::ranges::count_if(graph_.nodes(), [&](const Node& node) { return takes_images(node); }) > 1;
    }

    void visit(const Node& node) {
        if (node.outputs.size() == 1 && graph_.tensor(node.outputs[0]).count() > 0 &&
            (has_layout_key(graph_, node) || treats_axes_alike(node))) {
            // A Refusal only means that the node stays as it is.
            std::ignore = verdict_of([&] { convert(with_image_shape(node)); });
        }
    }

private:
    /// Convolutions, pooling and resizing gain from nhwc. A norm only follows its input.
    bool takes_images(const Node& node) const {
        return graph_.varies(node) && has_layout_key(graph_, node) && !node.op().ends_with("norm");
    }

    /// A group norm may see an image's rows and columns as one axis.
    Node with_image_shape(Node node) const {
        const TensorId input = graph_.storage_of(node.inputs.front());
        const auto twin = twins_.lower_bound({input, {}});
        if (node.op() == "norm" && node.keys.has("groups") && twin != twins_.end() && twin->first.first == input) {
            const Dims& image = twin->first.second;
            if (node.keys.at("shape") == Value(Dims{image[0], image[1], image[2] * image[3]})) {
                node.keys.set("shape", image);
            }
        }
        return node;
    }

    std::optional<TensorId> known_twin(TensorId id, const Dims& image) const {
        const auto found = twins_.find({graph_.storage_of(id), image});
        return found != twins_.end() ? std::optional(found->second) : std::nullopt;
    }

    TensorId permute(const Node& served, TensorId id, const Dims& shape, const Dims& order) {
        const GraphTensor from = graph_.tensor(id);
        // A permute only moves bytes, so a weight's scales for each channel need not pass through it.
        const TensorId plain = from.quant.scales.size() > 1 ? graph_.retyped(id, {DType::u8}) : id;
        const OutputType type{graph_.tensor(plain).dtype, graph_.tensor(plain).quant};
        const Value keys = Value::mapping({{"op", "permute"}, {"shape", shape}, {"perm", order}});
        const TensorId moved = graph_.add_node(served.sources, keys, {plain}, {type})[0];
        if (from.varies) {
            worst_permute_ = std::max(worst_permute_, rewriter_.preference(graph_.nodes().back()));
        }
        return graph_.retyped(moved, {from.dtype, from.quant});
    }

    /// The same elements with their channels last.
    TensorId twin_of(const Node& reader, TensorId id, const Dims& image) {
        if (is_same_in_both_layouts(image)) {
            return id;
        }
        if (const std::optional<TensorId> twin = known_twin(id, image)) {
            return graph_.retyped(*twin, {graph_.tensor(id).dtype, graph_.tensor(id).quant});
        }
        return new_twins_[{graph_.storage_of(id), image}] = permute(reader, id, image, to_channels_last());
    }

    void convert(const Node& node) {
        const Case before = graph_.case_of(node);
        const std::vector<TensorDesc>& tensors = before.problem.tensors;
        const Dims image = before.problem.output().shape;
        require(image.size() == image_rank, "it gives no image");

        Node converted = node;
        std::vector<bool> moves(node.inputs.size(), true);
        if (has_layout_key(graph_, node)) {
            const Case after = graph_.case_of({{}, converted.keys.set("layout", "nhwc"), node.inputs, node.outputs});
            require(after.id != before.id, "it has no other layout");
            for (size_t input = 0; input < moves.size(); ++input) {
                const Dims& order = after.problem.tensors[input].memory_order;
                moves[input] = order != tensors[input].memory_order;
                require(!moves[input] || order == to_channels_last(), "an input has an order of its own");
            }
        } else {
            converted.keys = keys_for_channels_last(*before.op, before.problem.keys, node.keys);
            require(tensors[0].shape.size() == image_rank || node.keys.has("shape_b"), "it takes no image");
            if (node.op().ends_with("quantize")) {
                std::fill(moves.begin() + 1, moves.end(), false);  // Its scales are a list.
            }
        }
        // How many more of its inputs already have their channels last than would need a permute.
        int64_t twins = 0;
        int64_t balance = 0;
        for (size_t input = 0; input < moves.size(); ++input) {
            const Dims shape = as_image(tensors[input].shape);
            if (moves[input] && graph_.tensor(node.inputs[input]).varies && !is_same_in_both_layouts(shape)) {
                const bool has_twin = known_twin(node.inputs[input], shape).has_value();
                twins += has_twin ? 1 : 0;
                balance += has_twin ? 1 : -1;
            }
        }
        const bool gains = takes_images(node) ? has_chains_ : twins > 0 && balance >= 0;
        require(gains || has_layout_key(graph_, node), "its inputs have their channels first");

        new_twins_.clear();
        worst_permute_ = 0;
        for (size_t input = 0; input < moves.size(); ++input) {
            if (moves[input]) {
                converted.inputs[input] = twin_of(node, node.inputs[input], as_image(tensors[input].shape));
            }
        }
        const GraphTensor old = graph_.tensor(node.outputs[0]);
        const TensorId result =
            graph_.add_node(node.sources, converted.keys, converted.inputs, {{old.dtype, old.quant}})[0];
        const Dims twin_shape = permuted(image, to_channels_last());
        require(graph_.tensor(result).shape == twin_shape, "its result has another shape");
        const int preferred_before = rewriter_.preference(node);
        const int preferred_after = rewriter_.preference(graph_.nodes().back());
        const TensorId back =
            is_same_in_both_layouts(image) ? result : permute(node, result, twin_shape, to_channels_first());

        // A better backend is worth any permute that can run. Otherwise the permutes must not go to a worse one.
        const bool is_better = preferred_after < preferred_before;
        require(is_better ? worst_permute_ != refused_by_all
                          : gains && preferred_after == preferred_before && preferred_after != refused_by_all &&
                                worst_permute_ <= std::max(0, preferred_after),
                "it would leave its backend");
        graph_.set_name(result, old.name);
        graph_.replace(node.outputs[0], back);
        twins_.merge(new_twins_);
        twins_[{graph_.storage_of(back), image}] = result;
    }

    Rewriter& rewriter_;
    Graph& graph_;
    bool has_chains_ = false;
    /// By a tensor's storage and its shape in nchw. The permute that leads back is dropped if nobody reads it.
    std::map<std::pair<TensorId, Dims>, TensorId> twins_;
    // Of the node that is being converted.
    std::map<std::pair<TensorId, Dims>, TensorId> new_twins_;
    int worst_permute_ = 0;
};

}  // namespace

void choose_layouts(Rewriter& rewriter) {
    LayoutChooser chooser(rewriter);
    rewriter.for_each_node([&](const Node& node) { chooser.visit(node); });
}

}  // namespace aclbench
