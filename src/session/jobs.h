#pragma once

#include <functional>

#include "session/case_runner.h"

namespace aclbench {

/// Calls `step` on each of `settings.jobs` runners, each on a thread of its own, until it returns false there. The
/// first exception stops all of them after their current step, and is thrown here.
void work_in_jobs(const std::vector<Target>& targets, const CheckSettings& settings,
                  const std::function<bool(CaseRunner&)>& step);

}  // namespace aclbench
