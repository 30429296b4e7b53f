#pragma once

#include <string>

#include "check/compare.h"

// Stored items compared as numbers, with no loss for 64-bit integers.

namespace aclbench {

/// It is 0 for two NaNs and for zeros of either sign, and infinite if only one of the two is a NaN.
double distance_between(DType dtype, const std::byte* one, const std::byte* other);
std::string format_number(DType dtype, const std::byte* item);

// For Expectation::exact. A tolerance widens what passes, and a kernel's liberties do not.

Comparison compare_exactly(const Answer& answer, const std::byte* actual, int64_t begin, int64_t end);
double exact_allowance(const Answer& answer, int64_t position);
Strength exact_strength(const Answer& answer);

}  // namespace aclbench
