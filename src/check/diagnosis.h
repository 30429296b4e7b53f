#pragma once

#include <span>

#include "check/kernel_fixture.h"
#include "op/operator.h"

namespace aclbench {

/// A run that went wrong.
struct Incident {
    WorkerContext& context;
    const Operator& op;
    const Job& job;
    KernelFixture& fixture;
    /// The fixture's runs so far. All but the last were clean.
    std::span<const Trial> history;
    const Observation& seen;
};

struct Diagnosis {
    Reason reason = Reason::mismatch;
    std::string tensor;
    std::vector<std::string> clauses;
    /// See Verdict.
    std::string simulator_failure = {};
};

/// Damage to memory names its own cause. Wrong values do not, so the run is repeated on fresh kernels with one thing
/// changed at a time, to find what they depend on.
Diagnosis diagnose(const Incident& incident);

}  // namespace aclbench
