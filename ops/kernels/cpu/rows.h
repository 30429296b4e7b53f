#pragma once

#include <cstddef>
#include <cstdint>

#include "op/problem.h"

/// CPU kernels that pass over rows of elements once, and so are bound by memory.
namespace aclbench::rowwise {

/// The most floats that any instruction set's vector holds.
constexpr int64_t widest_vector = 16;

/// Fewer elements than this do not repay waking a thread.
constexpr int64_t elements_per_thread = 32768;

/// In a block of `q4_0` or `q8_0`.
constexpr int64_t block_elements = 32;

/// Indexed by an f16's bits.
const float* all_f16_values();

/// Evenly spaced elements.
template <class Byte>
struct Row {
    Byte* first;
    /// In bytes.
    int64_t step;
    /// A whole vector can be moved at any element's address.
    bool packed;

    Byte* at(int64_t index) const { return first + index * step; }
    Row moved(int64_t bytes) const { return {first + bytes, step, packed}; }
};

using Source = Row<const std::byte>;
using Target = Row<std::byte>;

/// The row that starts `offset` elements into a tensor, with a stride in elements.
template <class Byte>
Row<Byte> row_of(Byte* tensor, int64_t offset, int64_t stride, int64_t item_bytes) {
    return {tensor + offset * item_bytes, stride * item_bytes, stride == 1};
}

template <class Element>
Source packed_row(const Element* first) {
    return {reinterpret_cast<const std::byte*>(first), sizeof(Element), true};
}

/// Whether to write the output past the caches, which it would not stay in. That saves reading its lines first.
inline bool streams_output(const Problem& problem) {
    return !problem.in_place() && problem.output().count() * problem.output().item_bytes() >= int64_t{8} << 20;
}

/// Copies `count` elements of 1, 2, 4 or 8 bytes between two spacings, given in bytes.
void copy_spaced(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step, int64_t count, int64_t size);

/// Lets other threads see what this one has streamed.
void end_streaming();

}  // namespace aclbench::rowwise
