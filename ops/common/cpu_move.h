#pragma once

#include <cstddef>
#include <cstdint>

namespace aclbench::cpu {

constexpr int64_t line_bytes = 64;

/// A rectangle of units to move, which need not be aligned. Unit (x, y) goes from `src + src_rows[x] + y * src_step`
/// to `dst + dst_rows[y] + x * dst_step`. All distances are in bytes.
struct Crossing {
    const std::byte* src;
    const int64_t* src_rows;
    int64_t src_step;
    std::byte* dst;
    const int64_t* dst_rows;
    int64_t dst_step;
    int64_t x_count;
    int64_t y_count;
    int64_t unit;
};

using CrossRoutine = void (*)(const Crossing&);

/// The `src` of the crossing that will follow, with the same `src_rows`, to be prefetched.
struct NextSource {
    const std::byte* src;
    /// Its rows adjoin, and are fetched in the order in which they lie.
    bool is_block;
};

/// A matrix in memory, with its distances in bytes.
template <class Byte>
struct MatrixAt {
    Byte* first;
    int64_t row_step;
    int64_t column_step;

    MatrixAt from(int64_t row, int64_t column) const {
        return {first + row * row_step + column * column_step, row_step, column_step};
    }
    MatrixAt transposed() const { return {first, column_step, row_step}; }
};

using SourceMatrix = MatrixAt<const std::byte>;
using TargetMatrix = MatrixAt<std::byte>;

/// One instruction set's ways to move data. None touches a byte outside what it is asked to move.
struct MoveRoutines {
    /// The routine for units of this size whose steps both equal it.
    CrossRoutine (*transposer)(int64_t unit);
    /// The same, where all of `src_rows` follow each other without a gap and `y_count` is 2, 3 or 4.
    CrossRoutine (*splitter)(int64_t unit, int64_t y_count);
    /// The same, where all of `dst_rows` follow each other without a gap and `x_count` is 2, 3 or 4.
    CrossRoutine (*weaver)(int64_t unit, int64_t x_count);
    /// For any unit and steps.
    CrossRoutine any;
    /// Copies between any two layouts.
    void (*copy_matrix)(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns, int64_t unit);
    /// Writes past the caches a crossing whose rows in dst are whole, aligned cache lines. Its units are whole lines
    /// too, or else have 4 or 8 bytes, equal to both steps, and `y_count` is at least 4. Other threads see the lines
    /// after `end_streaming`.
    void (*stream_whole_lines)(const Crossing& crossing, NextSource next);
    void (*end_streaming)();
};

/// Those of the instruction set that Highway has now chosen.
const MoveRoutines& move_routines();

}  // namespace aclbench::cpu
