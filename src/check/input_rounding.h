#pragma once

#include "check/data_layout.h"
#include "op/operator.h"
#include "op/reference_job.h"

namespace aclbench {

/// Whether a kernel that rounds its operands to `rounding` can change this one.
bool is_rounded_by(DType rounding, const TensorDesc& operand);

/// Widens the bounds of a product that has been computed, by the error that Liberties::input_rounding may add.
void allow_input_rounding(const Operator& op, const ReferenceJob& job, const Precision& precision);

}  // namespace aclbench
