#pragma once

#include <vector>

#include "op/catalogue.h"
#include "ops/kernels/strided_axes.h"

namespace aclbench {

/// A part of a conversion in which plain strides reach both tensors. They count the items of `from`, and lead to the
/// first element of each in `to`.
struct ConversionWalk {
    StridedAxes axes;
    PerTensor offsets;
};

/// The first axis of each is the innermost of `to`, and the second is the innermost of `from` among the rest.
std::vector<ConversionWalk> conversion_walks(const TensorConversion& conversion);

}  // namespace aclbench
