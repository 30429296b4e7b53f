#pragma once

#include "check/activity.h"

namespace aclbench {

/// Forks, and returns in the child, which is the worker. The parent becomes its keeper and runs no foreign code. When
/// the worker ends, or the supervisor hangs up or dies, the keeper ends every process that descends from the worker,
/// leaves the worker's wait status in `activity`, and ends too.
void fork_from_keeper(Activity& activity);

}  // namespace aclbench
