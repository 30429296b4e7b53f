#pragma once

#include "op/operator.h"

namespace aclbench::softmax {

void reference(const ReferenceJob& job);

}  // namespace aclbench::softmax
