#pragma once

#include <cmath>

#include "op/data_recipe.h"
#include "op/problem.h"

// The pieces from which operators make their data for `values: wide`.
namespace aclbench {

/// The type whose range a case's data must keep to: the narrowest of its floats, or else the first input's. The scales
/// of block types are f16.
inline DType narrowest_type(const Problem& problem) {
    DType narrowest = problem.dtype();
    for (const TensorDesc& tensor : problem.tensors) {
        const DType type = is_block_type(tensor.dtype) ? DType::f16 : tensor.dtype;
        if (is_float(type) && (!is_float(narrowest) || highest_value(type) < highest_value(narrowest))) {
            narrowest = type;
        }
    }
    return narrowest;
}

/// Whether even the product of two values of this type is far within the range of f32.
inline bool has_short_range(DType dtype) {
    return highest_value(dtype) <= highest_value(DType::f16);
}

/// Wide values lie between 2^tiny and 2^huge. A few operations on them still stay normal in f32.
struct WideExponents {
    double tiny;
    double huge;
};

inline WideExponents wide_exponents(DType dtype) {
    return has_short_range(dtype)
               ? WideExponents{std::logb(smallest_normal(dtype)), std::logb(highest_value(dtype)) + 1}
               : WideExponents{-100, 120};
}

inline Distribution any_scale(double lowest_exponent, double highest_exponent) {
    return {Distribution::Kind::any_scale, lowest_exponent, highest_exponent};
}

/// Normal values, among which some are hidden from a maximum as models hide them. For a minimum, `sign` is -1.
inline Distribution masked(DType dtype, int axis, double sign = 1) {
    const double lowest = lowest_value(dtype);
    return {.kind = Distribution::Kind::normal,
            .b = 2,
            .lines = {LineEdit::Kind::mask,
                      {sign * -1e4, sign * std::fmax(-1e9, lowest), sign * lowest, sign * -HUGE_VAL, sign * -HUGE_VAL},
                      axis}};
}

}  // namespace aclbench
