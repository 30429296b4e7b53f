#pragma once

#include <istream>
#include <vector>

#include "op/device.h"
#include "op/launch_plan.h"

namespace aclbench {

/// The distinct findings in a stretch of Oclgrind's log, in order of appearance. Oclgrind quotes the wrong text for a
/// line under a `#line` directive, so lines are quoted from `programs` instead, the last one first.
std::vector<DeviceFinding> parse_oclgrind_log(std::istream& log, const std::vector<ProgramSource>& programs);

}  // namespace aclbench
