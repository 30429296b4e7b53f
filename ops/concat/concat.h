#pragma once

#include "op/operator.h"
#include "ops/kernels/strided_axes.h"

namespace aclbench::concat {

/// One input's way into the output, in words whose size divides the element's.
struct Copy {
    int input;
    StridedAxes axes;
    /// From the start of the output's buffer, and of the input's.
    PerTensor offsets;
};

std::vector<Copy> copies_of(const Problem& problem, int64_t word_bytes);

void reference(const ReferenceJob& job);

}  // namespace aclbench::concat
