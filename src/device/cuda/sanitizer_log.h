#pragma once

#include <istream>
#include <vector>

#include "op/device.h"

namespace aclbench::cuda {

/// The distinct findings in a stretch of compute-sanitizer's log, in order of appearance.
std::vector<DeviceFinding> parse_sanitizer_log(std::istream& log);

}  // namespace aclbench::cuda
