#pragma once

#include <vector>

#include "op/problem.h"
#include "ops/kernels/byte_coding.h"
#include "ops/kernels/strided_axes.h"

namespace aclbench {

/// A reduction of whole axes as kernels see it, whether `reduce` or a global pooling asked for it.
struct Fold {
    enum class Kind { sum, mean, max, min };

    Kind kind = Kind::sum;
    /// Both are merged, in the input's memory order.
    StridedAxes kept;
    StridedAxes folded;
    ByteCoding src;
    ByteCoding dst;
    /// From a total to the output.
    float scale = 1;

    /// The output may keep or drop the axes that are `reduced`.
    static Fold of(const Problem& problem, const std::vector<bool>& reduced, Kind kind);

    int64_t outputs() const { return position_count(kept); }
    int64_t terms() const { return position_count(folded); }
    bool sums() const { return kind == Kind::sum || kind == Kind::mean; }
    /// Whether vectors are best filled with the terms of one output, and not with neighbouring outputs.
    bool runs_along_terms() const;
};

/// An f32 sum of up to this many bytes is exact.
constexpr int64_t exact_byte_terms = 65536;

}  // namespace aclbench
