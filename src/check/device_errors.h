#pragma once

#include <vector>

#include "check/data_layout.h"
#include "op/operator.h"
#include "op/reference_job.h"

// What a device's own arithmetic adds to the errors that a kernel may make.

namespace aclbench {

/// How the device treats numbers of this type. It computes with a bf16 as with an f32.
DeviceArithmetic::Floats treatment_of(DType dtype, const DeviceArithmetic& device);

/// Whether the sums of a kernel of this precision are rounded towards zero, so that their errors never cancel.
bool sums_round_to_zero(const Precision& precision);

/// A copy of an input's items with zeros for the subnormals that the device may flush. Empty if it has none.
std::vector<std::byte> with_subnormals_flushed(const TensorDesc& input, std::span<const std::byte> items,
                                               const DeviceArithmetic& device);

/// Widens the bounds of `job` to take in the answers of `flushed`, which is the same job on flushed inputs.
void allow_flushed_inputs(const ReferenceJob& job, const ReferenceJob& flushed, const Precision& precision);

/// Widens the bounds for what the device may do in the course of the computation.
void allow_device_errors(const Operator& op, const ReferenceJob& job, const Precision& precision);

}  // namespace aclbench
