#pragma once

#include <algorithm>
#include <cstring>

#include "ops/kernels/indexed_copy.h"

namespace aclbench::indexed {

/// The starts of a copy's buffers.
struct Buffers {
    void* dst;
    const void* src;
    /// It holds the indices or the fill value.
    const void* second = nullptr;
};

/// Writes the positions [begin, end) of a simplified copy.
void run_copy(const Copy& copy, const Buffers& buffers, int64_t begin, int64_t end);

/// The position along an axis of that length which the index at `at` names.
inline int64_t read_index(const void* indices, int64_t at, int64_t index_bytes, int64_t length) {
    const int64_t index =
        index_bytes == 8 ? static_cast<const int64_t*>(indices)[at] : static_cast<const int32_t*>(indices)[at];
    return std::clamp<int64_t>(index < 0 ? index + length : index, 0, length - 1);
}

}  // namespace aclbench::indexed
