#pragma once

#include <map>
#include <string>
#include <vector>

// A .cu file is written for nvcc, with standard headers and host code. NVRTC takes neither.

namespace aclbench::cuda {

/// Stand-ins for the standard headers, and for those of host libraries that the text includes.
std::map<std::string, std::string> stand_in_headers(const std::string& text);

/// Blanks the declarations that have an error in the compiler's log and that are not marked as device code. Lines stay
/// put. Returns those errors' lines. The text must name its files with `#line`.
std::vector<std::string> drop_failed_host_code(std::string& text, const std::string& log);

/// The names of the `__global__` functions, as far as the text shows them.
std::vector<std::string> kernel_names(const std::string& text);

}  // namespace aclbench::cuda
