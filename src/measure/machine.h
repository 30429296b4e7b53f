#pragma once

#include <string>
#include <vector>

#include "base/value.h"

namespace aclbench {

/// For RunRecord::machine: cpu, cores, architecture, kernel, governor (where there is one), load, emulated.
Value describe_machine();

/// What makes times taken here hard to believe or to compare, a sentence each.
std::vector<std::string> timing_warnings(const Value& machine, const std::string& build_type, int threads);

}  // namespace aclbench
