#pragma once

#include "check/kernel_fixture.h"

namespace aclbench {

/// The runs that one configured kernel goes through.
struct TrialPlan {
    std::vector<Trial> trials;
    /// For Verdict::omitted_checks.
    std::vector<std::string> omitted;
};

/// Each run changes several things at once, so that few are needed. The diagnosis separates them afterwards.
TrialPlan plan_trials(const KernelFixture& fixture, const Job& job, const WorkerContext& context, const Operator& op);

/// With one thread, windows share nothing and a kernel may not split its work at all. Such a kernel is configured again
/// for this many threads, whose windows then run one at a time.
constexpr int threads_for_audit = 3;

/// The window audit of a kernel that was configured for `threads_for_audit`. Empty if its work is still not split.
TrialPlan plan_thread_audit(const KernelFixture& fixture, const WorkerContext& context);

}  // namespace aclbench
