#pragma once

#include "op/operator.h"
#include "ops/kernels/strided_axes.h"

namespace aclbench::softmax {

/// A problem as kernels see it: lines, each of which is normalised by itself.
struct Lines {
    StridedAxis along;
    /// Merged, in the input's memory order.
    StridedAxes across;
    bool logarithm = false;

    static Lines of(const Problem& problem);
    /// Whether vectors are best filled from one line, and not with one element of several lines.
    bool runs_along() const {
        return along.extent > 1 && (along.strides[1] <= across[0].strides[1] || across[0].extent < 4);
    }
};

void reference(const ReferenceJob& job);

}  // namespace aclbench::softmax
