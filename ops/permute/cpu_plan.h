#pragma once

#include <vector>

#include "op/problem.h"

namespace aclbench::permute {

/// One or more merged axes, with their steps in bytes.
struct MergedAxis {
    int64_t extent;
    int64_t src_step;
    int64_t dst_step;
};

/// Axes, innermost first, that one of the tensors holds as one evenly spaced run.
struct AxisChain {
    std::vector<MergedAxis> axes;
    /// The distance between neighbours in that tensor.
    int64_t step = 0;
    int64_t length = 1;
    /// How much of the chain one tile takes.
    int64_t tile = 1;
};

enum class Writing {
    cached,
    /// Into the caches, while the next tile's src and dst are fetched.
    prefetched,
    /// Past the caches, straight from registers. Needs every row of dst to consist of whole cache lines.
    whole_lines,
    /// The same, but for the partly written lines at the ends of dst's rows...
    long_rows,
    /// ...or of the units.
    long_units,
};

/// A permutation as a batch of transpositions: `x` runs along dst, `y` along src, and `outer` is the rest.
struct CpuPlan {
    /// The bytes that are adjacent in both tensors: an element, or a whole run of them.
    int64_t unit = 0;
    /// How much of a unit one tile takes. Less than all only for long runs.
    int64_t piece = 0;
    AxisChain x;
    AxisChain y;
    /// Axes that continue `x` in dst, and `y` in src, after small gaps such as padding. They lengthen a tile's runs.
    AxisChain x_layers;
    AxisChain y_layers;
    /// Innermost first.
    std::vector<MergedAxis> outer;
    Writing writing = Writing::cached;
    /// A tile's source is one block, which it reads in an order that hardware prefetchers do not follow.
    bool prefetches_block = false;

    bool streams() const { return writing != Writing::cached && writing != Writing::prefetched; }
};

CpuPlan plan_for_cpu(const Problem& problem);

}  // namespace aclbench::permute
