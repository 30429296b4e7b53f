#pragma once

#include "check/kernel_fixture.h"
#include "check/verdict.h"

namespace aclbench {

/// Equal for failures of one implementation that the worker describes in the same words, numbers aside.
uint64_t failure_signature(const Job& job, const Verdict& verdict);

/// Whether a host kernel that failed in this way has, as far as was seen, written only within its own tensors' buffers
/// and behaved the same each time. Its process is then still sound.
bool is_contained(const Verdict& verdict);

/// What fresh processes have shown about the failures that share a signature. Starting a process costs many times as
/// much as checking a small case, so once a few have agreed, most later failures go without.
class FailureKind {
public:
    /// Counts a failure. True for the first few, and now and then after that.
    bool needs_fresh_process();
    /// `reason` is the final one. `failed_alone` says that a fresh process failed just as the first one did.
    void add_diagnosis(Reason reason, bool failed_alone);
    Reason reason() const { return reason_; }

    /// How such cases have ended without their padding, in a fresh process.
    void add_status_without_padding(CaseStatus status) { statuses_without_padding_ |= bit_of(status); }
    bool has_had_without_padding(CaseStatus status) const { return (statuses_without_padding_ & bit_of(status)) != 0; }

private:
    static unsigned bit_of(CaseStatus status) { return 1U << static_cast<unsigned>(status); }

    uint64_t failures_ = 0;
    int agreeing_diagnoses_ = 0;
    /// Some failure of this kind depended on its process, so that any other may.
    bool depends_on_process_ = false;
    Reason reason_ = Reason::none;
    unsigned statuses_without_padding_ = 0;
};

}  // namespace aclbench
