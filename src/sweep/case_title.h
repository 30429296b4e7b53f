#pragma once

#include <string>

#include "op/case.h"

namespace aclbench {

/// For people: the operator, its own title, the type and the padding, as in "... f32, dst padded right 2".
std::string title_of(const Case& checked);

}  // namespace aclbench
