#pragma once

#include "check/kernel_fixture.h"

namespace aclbench {

/// A picture of each buffer with a wrong or modified element, or overwritten padding.
std::vector<FaultMap> draw_fault_maps(const Problem& problem, const Observation& seen);

}  // namespace aclbench
