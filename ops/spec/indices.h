#pragma once

#include "op/operator.h"
#include "op/reference_job.h"

// What gather and scatter share. Their second input holds indices, which pick elements of the first.

namespace aclbench {

/// `shape`, `indices_shape`, `mode` and `axis`.
std::vector<Key> index_keys();
TensorSpec indices_tensor();
/// The shape of the picked elements. Refuses keys that do not fit together.
Dims picked_shape(const Value& keys);
/// See TensorSpec::indexed_extents.
Dims indexed_extents(const Problem& problem);
/// Refuses indices into an empty axis, and strides under which one stored index would have to suit several axes.
void require_valid_indices_exist(const Problem& problem);
/// `negative_share` of them count from the end.
Distribution drawn_indices(const Problem& problem, double negative_share, bool distinct = false);
Value random_index_keys(ShapeRandom& random, int64_t max_steps);

/// The picked elements, as runs of one length in the first input. No kernel uses this.
struct Picks {
    Dims starts;
    int64_t length = 1;

    /// Throws InputError if an index is out of range.
    static Picks of(const ReferenceJob& job);
};

}  // namespace aclbench
