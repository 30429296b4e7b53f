#pragma once

#include "check/kernel_fixture.h"
#include "op/operator.h"

namespace aclbench {

/// "at [0,2,1]" for an element's index in the buffer; "after [0,2,1]" or "before [0,0,0]" for padding.
std::string describe_index(const TensorDesc& tensor, int64_t index);

/// How many, on which side, and the first. `indices` rise.
std::string describe_padding_writes(const TensorDesc& tensor, const std::vector<int64_t>& indices);

/// Clauses: how many values are wrong, with the first one; and what they have in common, if anything.
std::vector<std::string> describe_wrong_values(const KernelFixture& fixture, const Observation& seen);

}  // namespace aclbench
