#pragma once

#include <string>
#include <vector>

#include "device/cuda/programs.h"

// Reads the texts around a compilation: the options, the includes, the compiler's log and a kernel's signature.

namespace aclbench::cuda {

/// Turns options that were typed for nvcc into NVRTC's.
std::vector<std::string> compiler_options(const std::string& typed);

/// True when in doubt, since that only costs a compilation.
bool may_include_users_files(const CompilerInput& input);

/// Reads the user's headers that have errors into `input`, where they can be edited.
void take_in_failed_headers(CompilerInput& input, const std::string& log);

/// `name` is demangled, and holds `aclbench_parameter<BYTES, TYPE>` for each of the kernel's parameters.
void read_parameters(const std::string& name, BuiltKernel& kernel);

}  // namespace aclbench::cuda
