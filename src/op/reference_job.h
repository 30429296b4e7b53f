#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "op/problem.h"

namespace aclbench {

/// The relative error of one rounding in f32.
constexpr double f32_rounding = 0x1p-24;

/// A reference's inputs and outputs. All are dense and in logical order, so a reference reads shapes, never strides.
struct ReferenceJob {
    /// One output's answer. An operator that only moves data fills `moved`. For an exact output, the reference fills
    /// `moved`, and `error_bounds` where another value is right too. For any other it fills `values` and the bounds.
    struct Output {
        std::span<std::byte> moved = {};
        /// Real values. The checker quantizes and saturates them.
        std::span<double> values = {};
        /// For each value, the absolute error that correct f32 arithmetic may make. It starts as zero, and leaves out
        /// the rounding to the output's type, which the checker adds. Infinity means that correct kernels can give
        /// anything.
        std::span<float> error_bounds = {};
    };

    const Problem& problem;
    /// Each input's stored items.
    std::vector<std::span<const std::byte>> stored = {};
    /// Each input's real values, unless the reference `reads_stored`. For an integer output without a scale, the zero
    /// point is subtracted and no scale is applied.
    std::vector<std::span<const double>> values = {};
    std::vector<Output> outputs = {};

    /// Of a product: only its sums are wanted, without an activation.
    bool sums_only = false;
    /// The inputs are the checker's random ones and not the user's, so rounding errors do not line up.
    bool random_inputs = true;
    /// False if the bounds are for a narrower accumulator, to which the comparison scales them.
    bool sums_in_f32 = true;

    /// The terms of each sum have one sign.
    bool one_signed = false;
    /// See DataTraits.
    int64_t nonzero_terms = INT64_MAX;
    bool has_tolerance = false;
    /// See Liberties. The checker allows for it by itself if the operator `is_product`.
    DType input_rounding = DType::f32;
};

}  // namespace aclbench
