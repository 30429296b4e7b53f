#pragma once

#include <functional>
#include <string>

#include "op/case.h"

namespace aclbench {

/// Whether an ECMAScript expression matches part of a text. Throws InputError, which names the option.
std::function<bool(const std::string&)> text_search(const std::string& option, const std::string& expression);

/// Whether an ECMAScript expression matches part of a case's line or of its name. Throws InputError.
std::function<bool(const Case&)> case_filter(const std::string& expression);

}  // namespace aclbench
