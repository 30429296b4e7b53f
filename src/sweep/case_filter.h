#pragma once

#include <functional>
#include <string>

#include "op/case.h"

namespace aclbench {

/// Whether an ECMAScript expression matches part of a case's line or of its name. Throws InputError.
std::function<bool(const Case&)> case_filter(const std::string& expression);

}  // namespace aclbench
