#pragma once

#include "ops/kernels/indexed_copy.h"

namespace aclbench::scatter {

/// In the order of the key's words. scatter.cl has the same numbers.
enum class Reduction : uint32_t { none, add, mul, max, min };

/// For bool, a sum is a maximum and a product a minimum.
Reduction reduction_of(const Problem& problem);

/// Empty tensors reach a kernel as stand-ins of one element, so their shapes do not tell.
bool has_updates(const Problem& problem);

/// A walk over the updates in their logical order, innermost axis first. It is the gather that would read them back, so
/// `dst` is a place in the updates and `src` one in the output. `mask` follows a second tensor of the output's shape.
struct UpdateWalk {
    indexed::Copy copy;
    std::vector<indexed::Lookup> second_lookups;

    UpdateWalk(const Problem& problem, const Dims& second_strides);
};

}  // namespace aclbench::scatter
