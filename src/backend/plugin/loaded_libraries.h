#pragma once

#include <string>
#include <vector>

namespace aclbench {

/// The paths of the shared libraries that this process has loaded.
std::vector<std::string> loaded_libraries();

/// Whether a loaded library that is not among `earlier` may call this function of another library. It then holds the
/// function's name, whether it is linked to the function or looks it up as it runs.
bool later_library_may_call(const char* function, const std::vector<std::string>& earlier);

}  // namespace aclbench
