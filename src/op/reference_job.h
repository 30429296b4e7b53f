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
    const Problem& problem;

    /// For operators that only move data: the stored elements.
    std::vector<std::span<const std::byte>> stored = {};
    std::span<std::byte> moved = {};

    /// For the others: real values, already dequantized. The checker quantizes and saturates the result.
    std::vector<std::span<const double>> values = {};
    std::span<double> result = {};
    /// For each result, the absolute error that correct f32 arithmetic may make. It starts as zero, and leaves out
    /// the rounding to the output's type, which the checker adds. Infinity means that correct kernels can give
    /// anything.
    std::span<float> error_bound = {};

    /// The inputs are the checker's random ones and not the user's, so rounding errors do not line up.
    bool random_inputs = true;

    /// The terms of each sum have one sign.
    bool one_signed = false;
    /// See DataTraits.
    int64_t nonzero_terms = INT64_MAX;
};

}  // namespace aclbench
