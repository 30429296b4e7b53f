#pragma once

#include "base/random.h"
#include "tensor/descriptor.h"

namespace aclbench {

/// Random choices for an operator's edge-case generator, biased to where kernels go wrong.
class Dice : public Random {
public:
    using Random::Random;

    /// A size in [1, limit]: often 1, small, or next to a multiple of a vector or tile width.
    int64_t extent(int64_t limit);
    /// A shape of at most `max_elements`, in which any axis may be the long one.
    Dims shape(int rank, int64_t max_elements);
};

}  // namespace aclbench
