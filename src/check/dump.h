#pragma once

#include "check/kernel_fixture.h"

namespace aclbench {

/// If the job asks for it, saves a failed run as .npy files: each input, the output, the expected output, and the
/// output's whole buffer.
void dump_tensors(const Job& job, KernelFixture& fixture, const Observation& seen);

}  // namespace aclbench
