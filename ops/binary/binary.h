#pragma once

#include "op/operator.h"

namespace aclbench::binary {

enum class Function { add, sub, mul, div, min, max };

Function function_of(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::binary
