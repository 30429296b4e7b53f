#pragma once

#include <string>
#include <vector>

namespace aclbench {

/// The interpreter of the active environment: ACLBENCH_PYTHON, or that of VIRTUAL_ENV, or `python3` to be found on the
/// PATH.
std::string python_interpreter();

/// The folder of the Python package that belongs to this program.
std::string python_package_folder();

/// The command that runs `main` of one of that package's modules. Further words become its arguments.
std::vector<std::string> python_command(const std::string& module);

}  // namespace aclbench
