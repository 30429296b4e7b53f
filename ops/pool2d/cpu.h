#pragma once

#include <cstddef>
#include <vector>

#include "ops/pool2d/geometry.h"

namespace aclbench::pool2d {

/// The taps of one window that fall on the input, along one axis.
struct Taps {
    int64_t first;
    int64_t count;
};

struct AxisTaps {
    std::vector<Taps> windows;
    /// For each window, this axis's share of an average's weight. A vector may be read at any of them.
    std::vector<float> weights;
};

struct CpuPlan {
    Geometry geometry;
    AxisTaps rows;
    AxisTaps columns;
    bool streams = false;
    /// For the planar routine, which has a scratch of `band` rows of `pitch` lanes, and then as many rows of outputs.
    int64_t band = 1;
    int64_t pitch = 0;
};

/// The output rows [first_row, end_row) of some planes of one image.
struct RowsJob {
    const CpuPlan* plan;
    const std::byte* src;
    std::byte* dst;
    int64_t channels;
    int64_t first_row, end_row;
    std::byte* scratch;
};

/// What the planar routine may touch beyond the end of each half of its scratch, in lanes.
constexpr int64_t scratch_margin = 128;

using RowsRoutine = void (*)(const RowsJob&);

/// A planar routine's vectors run along x, and the other's along the channels.
RowsRoutine rows_routine(DType dtype, bool averages, bool planar);

}  // namespace aclbench::pool2d
