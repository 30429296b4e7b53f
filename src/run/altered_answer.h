#pragma once

#include "op/operator.h"
#include "run/patch.h"

namespace aclbench {

/// The reference's answer to the altered version of a rig's inputs, as stored elements in logical order.
Bytes altered_answer(const Operator& op, const Rig& rig, const InputChanges& changes);

}  // namespace aclbench
