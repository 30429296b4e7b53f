#pragma once

#include <algorithm>
#include <array>

#include "op/operator.h"

namespace aclbench::attention {

/// A problem's sizes and settings. The sizes come from the tensors.
struct Geometry {
    int64_t batch, heads, kv_heads, q_len, kv_len, head_dim, v_head_dim;
    /// Query i sees the keys up to i + `diagonal`. Without a causal mask it is `kv_len`, and it is never more.
    int64_t diagonal;
    float scale;
    bool has_mask;

    static Geometry of(const Problem& problem);
    /// How many neighbouring query heads share a head of keys and values.
    int64_t group() const { return heads / kv_heads; }
    int64_t keys_seen_by(int64_t query) const { return std::min(query + diagonal + 1, kv_len); }
};

/// In Problem::tensors. The output is the last.
enum Input { q_index, k_index, v_index, mask_index };

/// With 0 for an axis of one element, along which a mask is broadcast. The last axis is never broadcast.
inline std::array<int64_t, 4> strides_of(const TensorDesc& tensor) {
    const auto stride = [&](size_t axis, int64_t of_one) {
        return tensor.shape[axis] > 1 ? tensor.strides[axis] : of_one;
    };
    return {stride(0, 0), stride(1, 0), stride(2, 0), stride(3, 1)};
}

DataRecipes data_recipes(const Problem& problem, DType accumulator);
void reference(const ReferenceJob& job);

}  // namespace aclbench::attention
