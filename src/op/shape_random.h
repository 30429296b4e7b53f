#pragma once

#include "base/random.h"
#include "tensor/descriptor.h"

namespace aclbench {

/// Random choices for an operator's edge-case generator, biased to where kernels go wrong.
class ShapeRandom : public Random {
public:
    using Random::Random;

    /// What all the extents of a shape have in common. Fast paths usually ask something of every size at once.
    enum class Extents {
        independent,
        round,  ///< Multiples of a vector or tile width.
        large,  ///< Each as large as the budget lets all of them be.
    };
    void set_extents(Extents extents);
    Extents extents() const { return extents_; }

    /// A size in [1, limit]: often 1, small, or next to a multiple of a vector or tile width.
    int64_t extent(int64_t limit);
    /// A shape of about `max_elements` or fewer, in which any axis may be the long one.
    Dims shape(int rank, int64_t max_elements);
    /// The same, but it makes use of a large budget.
    Dims full_shape(int rank, int64_t max_elements);
    int rank();

private:
    Dims independent_shape(int rank, int64_t max_elements);
    Dims round_shape(int rank, int64_t max_elements);
    Dims large_shape(int rank, int64_t max_elements);

    Extents extents_ = Extents::independent;
    int shapes_drawn_ = 0;
};

}  // namespace aclbench
