#pragma once

#include "op/problem.h"

namespace aclbench::comparison {

/// How `a` can stand to `b`. A NaN is unordered.
enum Order : uint32_t { less = 1, equal = 2, greater = 4, unordered = 8 };

/// For kernels: the orders for which the result is true.
uint32_t true_orders(const Problem& problem);

}  // namespace aclbench::comparison
