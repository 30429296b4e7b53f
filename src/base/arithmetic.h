#pragma once

#include <cstdint>

#include "base/status.h"

namespace aclbench {

/// Sizes come from users, so they are added and multiplied with these, which refuse an overflow.
inline int64_t checked_add(int64_t a, int64_t b) {
    int64_t sum = 0;
    require(!__builtin_add_overflow(a, b, &sum), "{} + {} overflows 64 bits", a, b);
    return sum;
}

inline int64_t checked_mul(int64_t a, int64_t b) {
    int64_t product = 0;
    require(!__builtin_mul_overflow(a, b, &product), "{} * {} overflows 64 bits", a, b);
    return product;
}

/// For value >= 0 and divisor > 0.
constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
    return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr int64_t round_up(int64_t value, int64_t multiple) {
    return ceil_div(value, multiple) * multiple;
}

}  // namespace aclbench
