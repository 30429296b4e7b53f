#pragma once

#include "session/case_runner.h"

namespace aclbench {

/// A case and what became of it.
struct Failure {
    Case failed;
    Outcome outcome;
    /// The sibling that ran before it in the same process. A shrunk failure keeps it only if it passes alone.
    std::optional<Case> earlier = {};
    /// It passed when it was tried again in a new process, so it depends on earlier cases or on chance.
    bool passes_alone = false;
    /// How it fails at the same sizes with wide padding, or without one of its options. See symptoms.h.
    std::vector<Reason> other_reasons = {};
    /// It needs padding, and passes if all its tensors are padded alike.
    bool needs_unlike_strides = false;
};

/// A wrong value on special data, on which libraries differ by design.
inline bool is_special(const Failure& failure) {
    return failure.failed.values == Values::special && failure.outcome.verdict.reason == Reason::mismatch;
}

/// Whether two verdicts are failures of one kind. A stray access is one kind whether it hit a guard page or a band.
inline bool fail_alike(const Verdict& first, const Verdict& second) {
    return is_failure(first.status) && is_failure(second.status) && first.reason == second.reason &&
           (first.reason != Reason::none || first.status == second.status);
}

}  // namespace aclbench
