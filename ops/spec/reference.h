#pragma once

#include <cfloat>
#include <cstdint>
#include <functional>

#include "op/reference_job.h"

// What the references share. No kernel includes this.

namespace aclbench {

/// Where a row of `shape` starts in an array that is walked with `steps`. A row runs along the last axis.
int64_t row_start(int64_t row, const Dims& shape, const Dims& steps);

/// As in NumPy and ONNX, a NaN wins.
inline double larger_of(double a, double b) {
    return b > a || std::isnan(b) ? b : a;
}

inline double smaller_of(double a, double b) {
    return b < a || std::isnan(b) ? b : a;
}

/// The relative error of a division: OpenCL allows 2.5 units in the last place.
constexpr double division_error = 5 * f32_rounding;

/// The error of an f32 sum of a given number of terms, in any order. It is infinite where the order decides whether the
/// sum overflows.
class SumError {
public:
    SumError(const ReferenceJob& job, int64_t terms);
    /// For the products of the first two inputs, which tensor cores may add if those are narrower than f32.
    static SumError of_products(const ReferenceJob& job, int64_t terms);

    /// From the exact sum, and the sum of the terms' absolute values.
    double of_sum(double sum, double magnitude) const {
        if (!std::isfinite(sum)) {
            return 0;  // An infinity or a NaN among the terms gives the same result in any order.
        }
        if (magnitude > FLT_MAX) {
            const bool overflows_one_way = std::fabs(sum) > 2.0 * FLT_MAX && magnitude - std::fabs(sum) < FLT_MAX;
            return overflows_one_way ? 0 : HUGE_VAL;
        }
        // Among the subnormals, each term may be off by a step however small it is.
        const double underflow = magnitude < 0x1p-100 && sum != 0 ? terms_ * 0x1p-149 : 0;
        return std::max(per_magnitude_ * magnitude, drift_ * std::fabs(sum)) + underflow;
    }

    /// The same for the sum's quotient by `divisor`.
    double of_mean(double sum, double magnitude, double divisor) const {
        if (!std::isfinite(sum)) {
            return 0;
        }
        // A kernel may divide each term, and then does not overflow where the sum does.
        return magnitude > FLT_MAX ? HUGE_VAL : (of_sum(sum, magnitude) + division_error * std::fabs(sum)) / divisor;
    }

private:
    double terms_;
    double per_magnitude_;
    double drift_;
};

/// The relative error of exp(x): OpenCL's 3 units in the last place, and the roundings of an argument that is first
/// scaled to base 2.
inline double exp_error(double x) {
    return (6 + 2 * std::fabs(x)) * f32_rounding;
}

/// A block of the right-hand matrix of a product, small enough for the first-level cache.
struct Panel {
    static constexpr int64_t max_terms = 128;
    static constexpr int64_t max_columns = 32;

    int64_t matrix = 0;
    int64_t first_term = 0;
    int64_t terms = 0;
    int64_t first_column = 0;
    int64_t columns = 0;
    alignas(64) double values[max_terms][max_columns];
};

/// result[matrix][row][column] = bias + the sum over terms of left[row][term] * right[term][column].
struct MatrixProducts {
    int64_t matrices = 1;
    int64_t rows = 1;
    int64_t columns = 1;
    int64_t terms = 1;
    /// A matrix's left[0][0], and the steps from there.
    std::function<const double*(int64_t matrix)> left = {};
    int64_t left_row_step = 0;
    int64_t left_term_step = 0;
    /// Fills in the values of the block that the panel names.
    std::function<void(Panel&)> right = {};
    /// A matrix's bias[0][0], and the steps from there. Empty for none.
    std::function<const double*(int64_t matrix)> bias = {};
    int64_t bias_row_step = 0;
    int64_t bias_column_step = 0;
};

/// Writes the job's results and, unless they are quantized, their error_bound.
void multiply(const MatrixProducts& products, const ReferenceJob& job);

}  // namespace aclbench
