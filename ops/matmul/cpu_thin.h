#pragma once

#include "op/catalogue.h"

// Products with few rows or few columns, so that one operand is small. Most time goes into reading the large one, so it
// is read once, as it is stored. It has an axis of terms, which is summed over, and an axis of results.

namespace aclbench::matmul {

/// The most rows of the small operand that the kernel takes.
constexpr int64_t most_thin_rows = 16;

/// Distances are in floats, but for `large_step`.
struct ThinProduct {
    /// Each row is filled up with zeros to whole blocks.
    const float* small;
    int64_t small_step;
    int64_t rows;
    int64_t terms;
    const std::byte* large;
    /// In bytes, along the axis whose elements do not adjoin.
    int64_t large_step;
    int64_t results;
    /// The products are added to these. Each row has room for whole blocks.
    float* sums;
    int64_t sums_step;
};

using ThinRoutine = void (*)(const ThinProduct&);

/// The routine for the instruction set that Highway has now chosen.
ThinRoutine thin_routine(DType large, bool terms_adjoin);

CpuImplementation cpu_thin();

}  // namespace aclbench::matmul
