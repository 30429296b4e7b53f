#pragma once

#include <string>

namespace aclbench {

/// The running program's absolute path.
std::string program_path();

/// Where the OpenCL module and the adapters lie. Found from the program's path, so an installed tree can be moved.
std::string module_folder();

}  // namespace aclbench
