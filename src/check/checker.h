#pragma once

#include "check/kernel_fixture.h"
#include "op/operator.h"

namespace aclbench {

struct CheckResult {
    Verdict verdict;
    SetUpTimes times;
    /// The compiler's whole log, if a program did not build.
    std::string build_log;
};

/// Runs one job under every detector, and diagnoses the first failure. Only InputError escapes.
CheckResult check_job(WorkerContext& context, const Operator& op, const Job& job);

}  // namespace aclbench
