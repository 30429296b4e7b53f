// Finds softmax(scale q k' + mask) v, with the scale and the masks wherever a model puts them.

#include <algorithm>
#include <cmath>

#include "ops/fusion/match.h"

namespace aclbench::fusion {
namespace {

/// A score that is added to this is lost in its rounding, and its exponential is 0.
constexpr double hiding_mask = -1e30;

/// Something that is added to the scores.
struct MaskTerm {
    Operand operand;
    double factor = 1;
    /// The operand is then a condition, and these are added where it is true and where it is false.
    std::optional<std::pair<double, double>> choices = {};
};

class AttentionMatch {
public:
    AttentionMatch(Rewriter& rewriter, const Node& last) : rewriter_(rewriter), graph_(rewriter.graph()), last_(last) {
        expect(!flag_of(last, "transpose_a") && !flag_of(last, "transpose_b") && !flag_of(last, "bias"));
        const Node softmax = softmax_before(last.inputs[0]);
        shape_ = shape_of(softmax);
        expect(softmax.op() == "softmax" && !flag_of(softmax, "log") &&
               softmax.keys.at("axis").integer() + 1 == std::ssize(shape_) && shape_.back() == size(last, "k"));
        first_ = sole_producer(rewriter_, softmax.inputs[0]);
        while (first_.op() != "matmul") {
            first_ = sole_producer(rewriter_, scores_before(first_));
        }
        expect(!flag_of(first_, "transpose_a") && !flag_of(first_, "bias") && size(first_, "n") == size(last, "k") &&
               size(first_, "m") == size(last, "m") && size(first_, "k") > 0);
        // A model that joins the heads for a softmax may still keep them apart for its masks.
        q_len_ = shape_.size() > 2 && size(last, "m") % shape_[shape_.size() - 2] == 0 ? shape_[shape_.size() - 2]
                                                                                       : size(last, "m");
        const int64_t matrices = graph_.tensor(last.outputs[0]).shape[0];
        batch_ = shape_.size() > 3 && matrices % shape_[0] == 0 ? shape_[0] : 1;
        kv_heads_ = matrices / batch_;
        heads_ = kv_heads_ * (size(last, "m") / q_len_);
        kv_len_ = size(last, "k");
    }

    TensorId build() {
        const int64_t head_dim = size(first_, "k");
        const Scaled q = without_factors(graph_, first_.inputs[0]);
        const Scaled columns = without_factors(graph_, first_.inputs[1]);
        const Scaled k = without_factors(
            graph_, flag_of(first_, "transpose_b")
                        ? columns.id
                        : transposed_matrices(graph_, columns.id, batch_ * kv_heads_, head_dim, kv_len_));
        Value keys = Value::mapping({{"op", "attention"},
                                     {"batch", batch_},
                                     {"heads", heads_},
                                     {"kv_heads", kv_heads_},
                                     {"q_len", q_len_},
                                     {"kv_len", kv_len_},
                                     {"head_dim", head_dim},
                                     {"v_head_dim", size(last_, "n")}});
        const double scale = scale_ * q.factor * columns.factor * k.factor;
        if (std::abs(scale * std::sqrt(static_cast<double>(head_dim)) - 1) > coefficient_tolerance(DType::f32)) {
            keys.set("scale", scale);
        }
        std::vector<TensorId> inputs{q.id, k.id, last_.inputs[1]};
        if (masks_.empty()) {
            return emit(graph_, keys, inputs);
        }
        const auto [axes, spread] = mask_axes();
        const TensorId mask = summed_masks(spread);
        if (const std::optional<int64_t> diagonal = diagonal_of(mask, axes)) {
            return emit(graph_, keys.set("causal", *diagonal + 1 < kv_len_).set("causal_offset", *diagonal), inputs);
        }
        inputs.push_back(mask);
        const TensorId result = emit(graph_, keys.set("mask", true).set("mask_axes", axes), inputs);
        return zeroes_hidden_rows_ ? with_hidden_rows_zeroed(result, mask, axes) : result;
    }

private:
    static int64_t size(const Node& product, const char* key) { return product.keys.at(key).integer(); }

    DType dtype() const { return graph_.tensor(last_.outputs[0]).dtype; }

    /// PyTorch replaces the NaN of a row that has no key left with 0.
    Node softmax_before(TensorId id) {
        Node node = sole_producer(rewriter_, id);
        if (node.op() != "where") {
            return node;
        }
        const TensorId weights = node.inputs[1];
        const Node is_nan = sole_producer(rewriter_, node.inputs[2]);
        expect(is_nan.op() == "comparison" && is_nan.keys.at("fn").is_word("not_equal") &&
               is_same(graph_, is_nan.inputs[0], weights) && is_same(graph_, is_nan.inputs[1], weights) &&
               graph_.tensor(weights).count() == graph_.tensor(id).count() &&
               uniform_value(graph_, node.inputs[0]) == 0 && rewriter_.uses(weights) == 3);
        zeroes_hidden_rows_ = true;
        return producer(graph_, weights).value_or(node);
    }

    bool leads_to_product(TensorId id) const {
        constexpr int most_steps = 8;
        std::vector<TensorId> pending{id};
        for (int step = 0; step < most_steps && !pending.empty(); ++step) {
            const TensorId next = pending.back();
            pending.pop_back();
            const std::optional<Node> node = producer(graph_, next);
            if (!node || graph_.tensor(next).count() != graph_.tensor(last_.inputs[0]).count() ||
                !graph_.varies(*node) || rewriter_.uses(next) != 1) {
                continue;
            }
            if (node->op() == "matmul") {
                return true;
            }
            if (node->op() == "binary" || node->op() == "where") {
                pending.insert(pending.end(), {node->inputs[1], node->inputs[0]});
            }
        }
        return false;
    }

    /// Takes note of what one node does to the scores, and gives its input.
    TensorId scores_before(const Node& node) {
        expect(node.op() == "binary" || node.op() == "where");
        const size_t data = leads_to_product(node.inputs[0]) ? 0 : 1;
        expect(operand_of(graph_, node, data).spread.is_whole());
        const std::string& kind = kind_of(node);
        const double number = uniform_value(graph_, node.inputs[1 - data]).value_or(NAN);
        if (kind == "mul" || (kind == "div" && data == 0)) {
            scale_ = kind == "mul" ? scale_ * number : scale_ / number;
            expect(scale_ > 0 && std::isfinite(scale_));
        } else if (kind == "where") {
            // Replacing a score equals adding to it only if the number is so large that the score is lost in rounding.
            expect(number * scale_ <= hiding_mask);
            masks_.push_back(
                {operand_of(graph_, node, 2), scale_, data == 0 ? std::pair{0.0, number} : std::pair{number, 0.0}});
        } else {
            expect(kind == "add" || (kind == "sub" && data == 0));
            masks_.push_back({operand_of(graph_, node, 1 - data), kind == "add" ? scale_ : -scale_});
        }
        const Dims& shape = graph_.tensor(node.outputs[0]).shape;
        shape_ = shape.size() > shape_.size() && shape.back() == shape_.back() ? shape : shape_;
        return node.inputs[data];
    }

    Spread spread_for(const std::string& axes, int64_t last_extent, bool last_varies) const {
        const auto has = [&](char axis) { return axes.find(axis) != std::string::npos; };
        return Spread({{batch_, has('b')}, {heads_, has('h')}, {q_len_, has('q')}, {last_extent, last_varies}});
    }

    /// The smallest mask that holds all the terms.
    std::pair<std::string, Spread> mask_axes() const {
        for (const std::string axes : {"k", "bk", "qk", "hk", "bqk", "bhk", "hqk"}) {
            const Spread spread = spread_for(axes, kv_len_, true);
            if (std::ranges::all_of(masks_,
                                    [&](const MaskTerm& term) { return term.operand.spread.fits_in(spread); })) {
                return {axes, spread};
            }
        }
        return {"bhqk", spread_for("bhqk", kv_len_, true)};
    }

    TensorId chosen(TensorId if_true, TensorId if_false, const Operand& condition) {
        const bool is_whole = graph_.tensor(if_true).count() > 1;
        const Value keys = Value::mapping({{"op", "where"},
                                           {"shape", is_whole ? condition.spread.result_shape() : Dims{1}},
                                           {"shape_b", Dims{1}},
                                           {"shape_condition", condition.spread.own_shape()}});
        return emit(graph_, keys, {if_true, if_false, condition.id});
    }

    TensorId summed_masks(const Spread& spread) {
        std::optional<TensorId> sum;
        for (const MaskTerm& term : masks_) {
            TensorId id = term.operand.id;
            if (term.choices) {
                id = chosen(filled(graph_, dtype(), 1, term.choices->first),
                            filled(graph_, dtype(), 1, term.choices->second),
                            {id, Spread::whole(graph_.tensor(id).count())});
            }
            id = laid_over(graph_,
                           {term.factor == 1 ? id : emit_binary(graph_, "mul", id, term.factor), term.operand.spread},
                           spread);
            sum = sum ? emit_binary(graph_, "add", *sum, {id, Spread::whole(spread.own_count())}) : id;
        }
        return sum.value_or(0);
    }

    /// If a constant mask only hides from each query i the keys after i + d, this gives d.
    std::optional<int64_t> diagonal_of(TensorId mask, const std::string& axes) const {
        const std::vector<double> numbers = small_constant(graph_, mask);
        const int64_t rows = axes.find('q') != std::string::npos ? q_len_ : 1;
        const int64_t seen = std::ranges::find_if(numbers, [](double one) { return one != 0; }) - numbers.begin();
        const int64_t diagonal = std::min(seen, kv_len_) - 1;
        bool is_causal = diagonal >= 0 && (rows == q_len_ || diagonal + 1 == kv_len_);
        for (int64_t index = 0; index < std::ssize(numbers) && is_causal; ++index) {
            is_causal = index % kv_len_ <= index / kv_len_ % rows + diagonal ? numbers[index] == 0
                                                                             : numbers[index] <= hiding_mask;
        }
        return is_causal ? std::optional(diagonal) : std::nullopt;
    }

    /// An attention kernel may give anything for such a row.
    TensorId with_hidden_rows_zeroed(TensorId result, TensorId mask, const std::string& axes) {
        const int64_t rows = graph_.tensor(mask).count() / kv_len_;
        const TensorId largest =
            emit(graph_,
                 Value::mapping({{"op", "reduce"}, {"fn", "max"}, {"shape", Dims{rows, kv_len_}}, {"axes", Dims{1}}}),
                 {mask});
        const TensorId has_key =
            emit(graph_,
                 Value::mapping({{"op", "comparison"}, {"fn", "greater"}, {"shape", Dims{rows}}, {"shape_b", Dims{1}}}),
                 {largest, filled(graph_, dtype(), 1, -HUGE_VAL)});
        return uniform_value(graph_, has_key) == 1 ? result
                                                   : chosen(result, filled(graph_, dtype(), 1, 0),
                                                            {has_key, spread_for(axes, size(last_, "n"), false)});
    }

    Rewriter& rewriter_;
    Graph& graph_;
    /// The product with the values, and that of the queries and the keys.
    const Node& last_;
    Node first_;
    Dims shape_;
    int64_t batch_ = 1;
    int64_t heads_ = 1;
    int64_t kv_heads_ = 1;
    int64_t q_len_ = 1;
    int64_t kv_len_ = 1;
    /// The product of the factors between the node that is being read and the softmax.
    double scale_ = 1;
    std::vector<MaskTerm> masks_;
    bool zeroes_hidden_rows_ = false;
};

}  // namespace

void recognise_attention(Rewriter& rewriter, const Node& node) {
    const Graph& graph = rewriter.graph();
    if (node.op() == "matmul" && has_float_result(graph, node) && graph.tensor(node.inputs[0]).count() > 0 &&
        (producer(graph, node.inputs[0], "softmax") || producer(graph, node.inputs[0], "where"))) {
        rewriter.replace(node.outputs[0], [&] { return AttentionMatch(rewriter, node).build(); });
    }
}

void share_repeated_heads(Rewriter& rewriter, const Node& node) {
    Graph& graph = rewriter.graph();
    if (node.op() != "attention" || !has_float_result(graph, node) || !producer(graph, node.inputs[1], "tile")) {
        return;
    }
    rewriter.replace(node.outputs[0], [&] {
        Node changed = node;
        const int64_t kv_heads = node.keys.at("kv_heads").integer();
        const int64_t matrices = node.keys.at("batch").integer() * kv_heads;
        int64_t repeats = 0;
        for (const size_t index : {1, 2}) {
            const std::optional<Node> tile = producer(graph, node.inputs[index], "tile");
            const Operand source = tile ? operand_of(graph, *tile, 0) : Operand{};
            const int64_t count = graph.tensor(node.inputs[index]).count();
            repeats = index == 1 ? count / source.spread.own_count() : repeats;
            expect(tile && kv_heads % repeats == 0 &&
                   source.spread == Spread({{matrices / repeats, true}, {repeats, false}, {count / matrices, true}}));
            changed.inputs[index] = source.id;
        }
        return emit(graph, changed.keys.set("kv_heads", kv_heads / repeats), changed.inputs);
    });
}

}  // namespace aclbench::fusion
