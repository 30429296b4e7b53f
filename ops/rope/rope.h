#pragma once

#include <array>

#include "op/operator.h"

namespace aclbench::rope {

/// In Problem::tensors.
enum Operand { src_index, cos_index, sin_index, dst_index };

/// A tensor's strides along sequences, heads, positions and elements. The cosines and sines have 0 where they are
/// shared.
inline std::array<int64_t, 4> strides_of(const TensorDesc& tensor) {
    const Dims& s = tensor.strides;
    return tensor.rank() == 4 ? std::array{s[0], s[1], s[2], s[3]}
                              : std::array<int64_t, 4>{tensor.shape[0] > 1 ? s[0] : 0, 0, s[1], s[2]};
}

void reference(const ReferenceJob& job);

}  // namespace aclbench::rope
