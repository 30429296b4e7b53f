#pragma once

#include <string>

namespace aclbench {

/// The running program's absolute path.
std::string program_path();
/// For a worker that is a Python interpreter, and so is not the program.
void set_program_path(const std::string& path);

/// Where the OpenCL module and the adapters lie. Found from the program's path, so an installed tree can be moved.
std::string module_folder();

}  // namespace aclbench
