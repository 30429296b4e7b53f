#pragma once

#include <string>
#include <vector>

#include "op/launch_plan.h"

namespace aclbench {

/// The project's OpenCL files with these names, joined in order. Compilers' messages and Oclgrind's name each file's
/// own lines.
ProgramSource embedded_program(const std::vector<std::string>& files, std::string options);

}  // namespace aclbench
