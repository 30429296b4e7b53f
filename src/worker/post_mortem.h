#pragma once

#include "check/activity.h"
#include "check/verdict.h"

namespace aclbench {

/// Names the signal or exit status and the call; for a fault in a guard page, the tensor and the side too.
Verdict explain_death(int wait_status, const Activity& activity);

Verdict explain_hang(Activity::Call call, double seconds);

/// Foreign code wrote to the worker's socket, or closed it.
Verdict explain_misused_socket(bool was_closed);

/// Tells of a parameter that a plugin asked for in vain, if there was one. If that is a fault, the case fails for it.
void add_misread_parameter(const Activity& activity, Verdict& verdict);

std::string running_impl(const Activity& activity);

}  // namespace aclbench
