#pragma once

#include "check/kernel_fixture.h"
#include "check/verdict.h"

namespace aclbench {

/// Clauses for a failure's detail, in case the kernel behaves as designed: the liberty that would allow what it did,
/// and the way to keep it from data that it is not meant to take.
std::vector<std::string> hints_for(Reason reason, const KernelFixture& fixture, const Observation& seen);

}  // namespace aclbench
