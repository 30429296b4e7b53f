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

/// Whether the pixels of interleaved planes follow each other without a gap.
enum class Pixels { adjoin, lie_apart };

/// Whether a crossing's side is so short against the other that it is best moved as interleaved planes.
constexpr bool are_planes(int64_t count, int64_t pixels) {
    return count >= 2 && count <= 4 && pixels > count;
}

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
    /// The same, where `y_count` is 2, 3 or 4, and so each of `src_rows` is a pixel.
    CrossRoutine (*splitter)(int64_t unit, int64_t y_count, Pixels pixels);
    /// The same, where `x_count` is 2, 3 or 4, and so each of `dst_rows` is a pixel.
    CrossRoutine (*weaver)(int64_t unit, int64_t x_count, Pixels pixels);
    /// For any unit and steps.
    CrossRoutine any;
    /// Copies between any two layouts.
    void (*copy_matrix)(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns, int64_t unit);
};

/// Those of the instruction set that Highway has now chosen.
const MoveRoutines& move_routines();

}  // namespace aclbench::cpu
