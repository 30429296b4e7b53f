#pragma once

#include <cmath>

#include "op/data_recipe.h"

// The pieces from which operators make their data for `values: wide`.
namespace aclbench {

/// Wide values lie between 2^tiny and 2^huge. Unless the type is f16, a few operations on them still stay normal in
/// f32.
struct WideExponents {
    double tiny;
    double huge;
};

inline WideExponents wide_exponents(DType dtype) {
    return dtype == DType::f16 ? WideExponents{-14, 16} : WideExponents{-100, 120};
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
