#include <cmath>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

/// The size of each of the heads that share the last axis of a 3-D input.
int64_t head_size(const Step& step, size_t index, const char* attribute) {
    const int64_t heads = step.integer(attribute);
    require(heads >= 1 && step.shape(index)[2] % heads == 0, "its {} is {}, which does not divide the hidden size {}",
            attribute, heads, step.shape(index)[2]);
    return step.shape(index)[2] / heads;
}

/// A 4-D input has an axis of heads, and the attribute can only repeat its extent.
void require_heads(const Step& step, size_t index, const char* attribute) {
    require(step.rank(index) == 4, "its input {} has rank {}, but needs 3 or 4", index, step.rank(index));
    const int64_t heads = step.integer(attribute, 0);
    require(heads == 0 || heads == step.shape(index)[1], "its {} is {}, but input {} has {} heads", attribute, heads,
            index, step.shape(index)[1]);
}

void translate_rotary_embedding(Step& step) {
    const Dims given = step.shape(0);
    const bool is_flat = given.size() == 3;
    if (!is_flat) {
        require_heads(step, 0, "num_heads");
    }
    const int64_t positions = given[is_flat ? 1 : 2];
    // Where the heads follow the positions, each position counts as a sequence of its own, so that nothing is moved.
    const Dims shape =
        is_flat ? Dims{given[0] * positions, step.integer("num_heads"), 1, head_size(step, 0, "num_heads")} : given;
    const int64_t rotated =
        step.integer("rotary_embedding_dim", 0) != 0 ? step.integer("rotary_embedding_dim") : shape[3];
    std::vector<TensorId> inputs{step.input(0)};
    bool shared = false;
    for (const size_t index : {1, 2}) {
        TensorId table =
            step.has_input(3) ? step.call("Gather", {step.input(index), step.input(3)}) : step.input(index);
        const Dims own = raised_to_rank(step.shape_of(table), 3);
        shared = index == 1 ? own[0] == 1 && !is_flat : shared;
        const Dims wanted{shared ? 1 : given[0], positions, rotated / 2};
        require(own.size() == 3 && own[2] == wanted[2] && broadcast_shape({own, wanted}) == wanted,
                "its cosines or sines have the shape {}, but need {}", format_shape(own), format_shape(wanted));
        inputs.push_back(own == wanted ? table : step.call("Expand", {table, step.integer_list(wanted)}));
    }
    const Value keys = Value::mapping({{"op", "rope"},
                                       {"shape", shape},
                                       {"interleaved", step.flag("interleaved")},
                                       {"rotary_dim", rotated},
                                       {"shared_angles", shared}});
    step.set_output(0, step.emit(keys, inputs), given);
}

class AttentionTranslation {
public:
    explicit AttentionTranslation(Step& step)
        : step_(step),
          q_(by_heads(0, "q_num_heads")),
          k_(by_heads(1, "kv_num_heads")),
          v_(by_heads(2, "kv_num_heads")) {
        require(step.has_input(4) == step.has_input(5), "it needs both past_key and past_value, or neither");
        if (step.has_input(4)) {
            k_ = step.call("Concat", {step.input(4), k_}, {{"axis", 2}});
            v_ = step.call("Concat", {step.input(5), v_}, {{"axis", 2}});
            past_ = step.shape(4)[2];
        }
        const Dims q = step.shape_of(q_);
        const Dims k = step.shape_of(k_);
        const Dims v = step.shape_of(v_);
        require(k[0] == q[0] && k[3] == q[3] && k[1] >= 1 && q[1] % k[1] == 0 && Dims{v[0], v[1], v[2], k[3]} == k,
                "its queries {}, keys {} and values {} do not go together", format_shape(q), format_shape(k),
                format_shape(v));
        scores_ = {q[0], q[1], q[2], k[2]};
        causal_ = step.flag("is_causal") && !step.has_input(6) && past_ + 1 < k[2];
        mask_ = additive_mask();
    }

    void translate() {
        // The kernels take the softmax in f32, which is at least as precise as the types that they run.
        const DType precision = step_.element_type("softmax_precision", DType::f32);
        require(is_float(precision), "its softmax_precision is {}, which is no float", dtype_name(precision));
        const int64_t mode = step_.integer("qk_matmul_output_mode", 0);
        require(mode >= 0 && mode <= 3, "its qk_matmul_output_mode is {}, but must be 0 to 3", mode);
        const double softcap = step_.real("softcap", 0);
        std::vector<TensorId> stages;
        if (softcap > 0 || step_.wants(3)) {
            stages = score_stages(softcap);
            step_.set_output(3, step_.cast(stages[mode], step_.dtype(0)));
        }
        const TensorId result = softcap > 0 ? step_.cast(grouped_product(stages[3], v_), step_.dtype(0)) : fused();
        if (step_.rank(0) == 3) {
            step_.set_output(0, step_.call("Transpose", {result}, {{"perm", Dims{0, 2, 1, 3}}}),
                             {scores_[0], scores_[2], scores_[1] * step_.shape_of(v_)[3]});
        } else {
            step_.set_output(0, result);
        }
        step_.set_output(1, k_);
        step_.set_output(2, v_);
    }

private:
    /// The input as batch, heads, positions and head size.
    TensorId by_heads(size_t index, const char* attribute) {
        if (step_.rank(index) != 3) {
            require_heads(step_, index, attribute);
            return step_.input(index);
        }
        const Dims shape = step_.shape(index);
        const Dims split{shape[0], shape[1], step_.integer(attribute), head_size(step_, index, attribute)};
        return step_.call("Transpose", {step_.reshaped(step_.input(index), split)}, {{"perm", Dims{0, 2, 1, 3}}});
    }

    /// Puts -inf wherever `kept` is false.
    TensorId hidden_but(TensorId kept, std::optional<TensorId> values, DType dtype) {
        return step_.call("Where", {kept, values ? *values : step_.scalar(dtype, 0), step_.scalar(dtype, -HUGE_VAL)});
    }

    /// The numbers from `first` on, along one axis of the scores.
    TensorId positions_along(size_t axis, int64_t first) {
        Dims numbers = all_axes(scores_[axis]);
        for (int64_t& number : numbers) {
            number += first;
        }
        Dims shape(scores_.size(), 1);
        shape[axis] = scores_[axis];
        return step_.reshaped(step_.integer_list(numbers), shape);
    }

    /// What attn_mask and nonpad_kv_seqlen add to the scores. It has four axes, and the last is whole.
    std::optional<TensorId> additive_mask() {
        const DType dtype = step_.dtype(0);
        std::optional<TensorId> mask = step_.optional_input(3);
        if (mask) {
            Dims shape = raised_to_rank(step_.shape(3), 4);
            mask = step_.reshaped(*mask, shape);
            mask = step_.dtype(3) == DType::boolean ? hidden_but(*mask, {}, dtype) : step_.cast(*mask, dtype);
            const int64_t missing = scores_[3] - shape.back();
            shape.back() = scores_[3];
            require(missing >= 0 && broadcast_shape({shape, scores_}) == scores_,
                    "its mask has the shape {}, which does not broadcast to {}", format_shape(step_.shape(3)),
                    format_shape(scores_));
            // From opset 24 on, a mask that is too short hides the keys beyond it.
            if (missing > 0 && missing == scores_[3] - 1 && step_.opset() < 24) {
                mask = step_.call("Expand", {mask, step_.integer_list(shape)});
            } else if (missing > 0) {
                mask = step_.call(
                    "Pad", {mask, step_.integer_list({0, 0, 0, 0, 0, 0, 0, missing}), step_.scalar(dtype, -HUGE_VAL)});
            }
        }
        if (const std::optional<TensorId> lengths = step_.optional_input(6)) {
            TensorId ends = step_.reshaped(*lengths, {scores_[0], 1, 1, 1});
            // The queries are then the last positions of each sequence, as in ONNX Runtime.
            if (step_.flag("is_causal")) {
                ends = step_.call("Add", {ends, positions_along(2, 1 - scores_[2])});
            }
            mask = hidden_but(step_.call("Less", {positions_along(3, 0), ends}), mask, dtype);
        }
        return mask;
    }

    TensorId fused() {
        Value keys = Value::mapping({{"op", "attention"},
                                     {"batch", scores_[0]},
                                     {"heads", scores_[1]},
                                     {"kv_heads", step_.shape_of(k_)[1]},
                                     {"q_len", scores_[2]},
                                     {"kv_len", scores_[3]},
                                     {"head_dim", step_.shape_of(q_)[3]},
                                     {"v_head_dim", step_.shape_of(v_)[3]},
                                     {"causal", causal_},
                                     {"causal_offset", past_},
                                     {"mask", mask_.has_value()}});
        if (step_.has("scale")) {
            keys.set("scale", step_.real("scale"));
        }
        if (!mask_) {
            return step_.emit(keys, {q_, k_, v_});
        }
        std::string axes;
        for (size_t axis = 0; axis < 3; ++axis) {
            axes.append(step_.shape_of(*mask_)[axis] != 1 ? 1 : 0, "bhq"[axis]);
        }
        return step_.emit(keys.set("mask_axes", axes + "k"), {q_, k_, v_, *mask_});
    }

    /// In f32. The rows of all the heads that share one of `right` go into one matrix.
    TensorId grouped_product(TensorId left, TensorId right) {
        const Dims shape = step_.shape_of(right);
        const Dims rows{shape[0], shape[1], scores_[1] / shape[1] * scores_[2], shape[2]};
        const TensorId product =
            step_.call("MatMul", {step_.reshaped(step_.cast(left, DType::f32), rows), step_.cast(right, DType::f32)});
        return step_.reshaped(product, {scores_[0], scores_[1], scores_[2], shape[3]});
    }

    /// The scores as each qk_matmul_output_mode gives them: scaled, masked, capped, and after the softmax.
    std::vector<TensorId> score_stages(double softcap) {
        const auto number = [&](double value) { return step_.scalar(DType::f32, value); };
        const double scale = step_.real("scale", 1 / std::sqrt(static_cast<double>(step_.shape_of(q_)[3])));
        const TensorId columns = step_.call("Transpose", {k_}, {{"perm", Dims{0, 1, 3, 2}}});
        const TensorId scaled = step_.call("Mul", {grouped_product(q_, columns), number(scale)});
        const auto masked = [&](TensorId id) {
            id = mask_ ? step_.call("Add", {id, step_.cast(*mask_, DType::f32)}) : id;
            return causal_ ? hidden_but(step_.call("Less", {positions_along(3, 0), positions_along(2, past_ + 1)}), id,
                                        DType::f32)
                           : id;
        };
        const auto capped = [&](TensorId id) {
            return softcap > 0 ? step_.call("Mul", {step_.call("Tanh", {step_.call("Div", {id, number(softcap)})}),
                                                    number(softcap)})
                               : id;
        };
        // ONNX 1.21 defines the modes for a cap that follows the mask, and so lets hidden keys back in. Models are
        // trained, and run by ONNX Runtime, with the cap first.
        const TensorId first = step_.wants(3) ? masked(scaled) : capped(scaled);
        const TensorId second = step_.wants(3) ? capped(first) : masked(first);
        return {scaled, first, second, step_.call("Softmax", {second})};
    }

    Step& step_;
    TensorId q_;
    TensorId k_;
    TensorId v_;
    int64_t past_ = 0;
    /// Batch, heads, queries and keys.
    Dims scores_;
    bool causal_ = false;
    std::optional<TensorId> mask_;
};

}  // namespace

Translations attention_translations() {
    return {{"RotaryEmbedding", translate_rotary_embedding},
            {"Attention", [](Step& step) { AttentionTranslation(step).translate(); }}};
}

}  // namespace aclbench
