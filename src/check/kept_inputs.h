#pragma once

#include "op/schema.h"
#include "op/user_operator.h"

namespace aclbench {

/// Whether the harness must put nothing into an input but the data of a set. The second operand of integer arithmetic
/// may be a divisor, and a right kernel traps on a zero there.
inline bool keeps_its_data(const Operator& op, const Problem& problem, size_t input) {
    return is_restricted_input(op, input) ||
           (input == 1 && !is_float(problem.tensors[input].dtype) && has_exact_output(op, problem));
}

}  // namespace aclbench
