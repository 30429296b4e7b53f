#pragma once

#include "op/problem.h"
#include "op/reference_job.h"
#include "ops/kernels/strided_axes.h"

namespace aclbench::top_k {

/// How kernels turn an element's bits into an unsigned key, of which the largest come first. `Ranking` in top_k.cl.
struct Ranking {
    uint32_t sign;
    /// For floats, the bits of an infinity. Otherwise 0.
    uint32_t infinity;
    /// For integers, the sign bit if they are signed.
    uint32_t flip;
    /// All bits set if the smallest elements are wanted.
    uint32_t reversal;

    /// Of a 64-bit integer, whose upper half the members speak of.
    uint64_t wide_key(uint64_t bits) const {
        return bits ^ uint64_t { flip ^ reversal } << 32 ^ reversal;
    }
    uint32_t key(uint32_t bits) const {
        const uint32_t magnitude = bits & ~sign;
        const uint32_t of_float = magnitude > infinity ? ~0U : bits == magnitude ? sign + magnitude : sign - magnitude;
        return (infinity != 0 ? of_float : bits ^ flip) ^ reversal;
    }
};

/// A problem as kernels see it. Strides are those of values, src and indices, in that order.
struct Lines {
    /// Its extent is that of src.
    StridedAxis along;
    StridedAxes across;
    int64_t k;
    Ranking ranking;

    /// Refuses lines whose indices need more than 31 bits.
    static Lines of(const Problem& problem);
};

void reference(const ReferenceJob& job);

}  // namespace aclbench::top_k
