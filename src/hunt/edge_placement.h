#pragma once

#include "base/random.h"
#include "op/device.h"
#include "op/problem.h"

namespace aclbench {

// Values of the key `padding`, as a mapping from tensors' names, that put a problem's tensors where kernels go wrong.

/// For a dense problem. May be empty.
Value random_placement(const Problem& problem, Random& random);

/// For a dense problem: one tensor's rows grow by more than the unit to which an image's pitch is rounded.
Value wide_placement(const Problem& problem, Random& random);

/// For a dense problem: some tensors' far elements lie beyond what 32 bits can index. May be empty.
Value sparse_placement(const Problem& problem, int64_t max_buffer_bytes, Random& random);

/// For a dense problem: an input is repeated along some axes, by strides of 0. May be empty.
Value broadcast_placement(const Problem& problem, Random& random);

/// For a dense problem: axes of extent 1 get arbitrary strides, which no element's place depends on. May be empty.
Value unit_axis_placement(const Problem& problem, Random& random);

/// How the problem's tensors lie now.
Value placement_of(const Problem& problem);

/// The same, with each tensor moved so that its buffer ends on the device's alignment. Only then can a guard page lie
/// directly behind the last element.
Value flush_placement(const Problem& problem, const DeviceInfo& device);

/// Whether `flush_placement` makes any difference on this device.
bool needs_flush_placement(const DeviceInfo& device);

}  // namespace aclbench
