#pragma once

#include "check/verdict.h"
#include "op/operator.h"
#include "worker/patch.h"

namespace aclbench {

/// Why a kernel's samples do not time its work.
struct AuditFinding {
    Reason reason = Reason::none;
    /// What was seen, if `seen` does not say it all.
    std::string clause;
    /// A run that left wrong values or damage.
    std::optional<Observation> seen;
};

/// Checks that calls like the timed ones do all of their work, and have done it when the clock stops. The samples
/// themselves stay undisturbed: the audit makes calls of its own, on the same kernel and buffers and at the same pace.
class TimingAudit {
public:
    /// The fixture must be staged. All arguments must outlive the audit.
    TimingAudit(WorkerContext& context, Meter& meter, KernelFixture& fixture, const TimedCall& call, Random& random);

    /// Follows the kernel's first call, and makes its second on altered inputs. Later calls are held to these two,
    /// which spares a run of the reference unless the kernel ignores the change.
    void learn_answers();
    /// Takes the times of one call in samples of `calls`. Returns whether `check_between_samples` is due.
    bool note_samples(const std::vector<double>& times, int64_t calls);

    /// Quick, and leaves the buffers as a sample does.
    std::optional<AuditFinding> check_between_samples();
    /// Poisons the whole output, and inspects every buffer after one call.
    std::optional<AuditFinding> check_whole_output();
    /// Looks for old answers, and then for time that is saved on old values. It must come last.
    std::optional<AuditFinding> check_changed_values();

private:
    /// A check of one call, which follows the given work.
    using Check = std::optional<AuditFinding> (TimingAudit::*)(const Work& lead);

    double typical_ns() const;
    double launch_ns() const;
    Work calls_as_sampled();
    void call_after(const Work& lead, const Work& change);
    std::optional<AuditFinding> inspect_output(const Bytes& at_stop);
    std::optional<std::string> find_old_answer(const Bytes& now) const;
    std::optional<AuditFinding> check_poisoned_elements(const Work& lead);
    std::optional<AuditFinding> check_altered_inputs(const Work& lead);
    std::optional<AuditFinding> check_without_pause(Check check);
    bool ignores_queue_order(Check check);
    TimedCall call_on(const InputChanges& changes, int64_t version) const;
    double time_each(const TimedCall& call, int64_t calls);
    bool lead_in(const InputChanges& changes, int64_t calls, double patience_ns);
    double time_trial(const InputChanges& changes, int64_t calls);
    std::optional<AuditFinding> compare_new_with_old_values(InputChanges& changes, int64_t calls);

    WorkerContext& context_;
    Meter& meter_;
    KernelFixture& fixture_;
    const TimedCall& call_;
    Random& random_;

    /// Few enough to change between the calls of a batch, and enough to reach every row of most tensors.
    InputChanges few_inputs_;
    InputChanges many_inputs_;
    /// Read as soon as a call has ended.
    ElementSample watched_;
    Patch poison_;
    Bytes watched_answer_;
    /// Output elements that the altered inputs change, and their values on the staged and on the altered inputs.
    ElementSample affected_;
    Bytes staged_answer_;
    Bytes altered_answer_;

    std::vector<double> samples_;
    int64_t requests_ = 0;
    int64_t batch_ = 1;
    /// The kernel does not wait for earlier commands on the harness's queue, so a patch must end before it is called.
    bool waits_for_patches_ = false;
};

}  // namespace aclbench
