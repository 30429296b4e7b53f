#pragma once

#include "check/activity.h"
#include "check/verdict.h"

namespace aclbench {

/// Names the signal or exit status and the call; for a fault in a guard page, the tensor and the side too.
Verdict explain_death(int wait_status, const Activity& activity);

Verdict explain_hang(Activity::Call call, double seconds);

std::string running_impl(const Activity& activity);

}  // namespace aclbench
