#pragma once

#include <vector>

#include "tensor/descriptor.h"

// Shapes and axes, for translations. These throw Refusal.

namespace aclbench {

/// Counted from 0. A negative axis counts from the end.
int64_t resolved_axis(int64_t axis, int64_t rank);
/// The same for each, in their order. None may occur twice.
Dims resolved_axes(const Dims& axes, int64_t rank);
/// 0, 1, ..., rank - 1.
Dims all_axes(int64_t rank);

/// The extents of the axes from `begin` up to `end`, and their product.
Dims extents_between(const Dims& shape, int64_t begin, int64_t end);
int64_t count_between(const Dims& shape, int64_t begin, int64_t end);

/// With extents of 1 in front, if it has fewer axes.
Dims raised_to_rank(Dims shape, int64_t rank);
/// NumPy's rule.
Dims broadcast_shape(const std::vector<Dims>& shapes);

// Operators take up to `max_rank` axes. A translation merges axes where a tensor has more, and gives the result its
// real shape with Step::set_output. These two change nothing where the rank fits.

/// The shapes of an elementwise operator's inputs, with neighbouring axes merged wherever each input broadcasts both
/// or neither.
std::vector<Dims> merge_broadcast_axes(std::vector<Dims> shapes);

struct MergedAxes {
    Dims shape;
    /// Where the named axes now are.
    Dims axes;
};

/// Merges the runs of axes that `axes`, which are resolved, does not name.
MergedAxes merge_axes(const Dims& shape, const Dims& axes);

}  // namespace aclbench
