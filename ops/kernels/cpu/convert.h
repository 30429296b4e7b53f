#pragma once

#include "ops/kernels/cpu/move.h"
#include "tensor/dtype.h"

namespace aclbench::cpu {

/// Copies matrices between any two layouts, and changes their elements' type on the way.
class Conversion {
public:
    /// Converts matrices whose rows are contiguous.
    using Routine = void (*)(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns, int32_t zero_point);

    /// A tensor's type converts to itself, to f32 and back; a quantized one also to s16, and to the other quantized
    /// type, which moves its values by 128. Widening subtracts `zero_point`. Narrowing rounds to nearest and adds it,
    /// and needs values that are in range. Each block of a block type becomes 32 adjacent f32 values. Uses the
    /// instruction set that Highway has now chosen.
    Conversion(DType from, DType to, int32_t zero_point = 0);

    bool only_copies() const { return routine_ == nullptr; }
    int64_t target_bytes() const { return to_bytes_; }
    void operator()(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns) const;

private:
    void convert_through_blocks(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns) const;

    const MoveRoutines* moves_;
    Routine routine_;
    int64_t from_bytes_;
    int64_t to_bytes_;
    int32_t zero_point_;
};

}  // namespace aclbench::cpu
