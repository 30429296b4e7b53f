#pragma once

#include <vector>

#include "op/problem.h"
#include "ops/kernels/strided_axes.h"

namespace aclbench {

/// A pass over the terms of each line, one after the other and in any type. It does what a Fold cannot.
struct Scan {
    /// `Kind` in scan.cl. The first four are those of Fold::Kind.
    enum class Kind : uint32_t { sum, mean, max, min, product, arg_max, arg_min, running_sum };

    Kind kind = Kind::sum;
    /// Both are merged. Positions and running sums have one folded axis.
    StridedAxes kept;
    StridedAxes folded;
    /// Into the buffers.
    PerTensor offsets{};
    /// The last of equal extremes wins, or a running sum leaves out its own term.
    bool last = false;
    bool exclusive = false;

    /// The output may keep or drop the axes that are `reduced`.
    static Scan of(const Problem& problem, const std::vector<bool>& reduced, Kind kind);
    static Scan along(const Problem& problem, int64_t axis, Kind kind);
    /// Starts at the end of the one folded axis.
    void reverse();
};

}  // namespace aclbench
