// What a runner adds to a worker's diagnosis, by running the case again: in a fresh process, with its padding changed,
// or under Oclgrind.

#include <algorithm>

#include "session/case_runner.h"
#include "session/oclgrind_opinion.h"

namespace aclbench {

void CaseRunner::diagnose_further(const Case& checked, const Job& job, Past past, Outcome& outcome) {
    const size_t target = outcome.target;
    Verdict& verdict = outcome.verdict;
    const bool needs_no_rerun = verdict.reason == Reason::race || verdict.reason == Reason::accepts_invalid;
    if (targets_[target].uses_opencl) {
        const bool crashed = verdict.status == CaseStatus::crash;
        if (!needs_no_rerun) {
            try_padding_before_configure(target, checked, job, verdict);
        }
        if (crashed) {
            ask_oclgrind(checked, outcome);
        }
        return;
    }

    FailureKind& kind = experience_[target].failure_kinds[failure_signature(job, verdict)];
    last_kind_ = &kind;
    // The first case of a process is always diagnosed in full, which is how a caller asks for that.
    spared_fresh_process_ = !kind.needs_fresh_process() && past.has_run_a_case;
    if (needs_no_rerun) {
        kind.add_diagnosis(verdict.reason, true);
        return;
    }
    if (spared_fresh_process_) {
        Verdict quick = verdict;
        try_padding_before_configure(target, checked, job, quick);
        if (quick.reason == kind.reason()) {
            verdict = std::move(quick);
            verdict.detail += "; not rerun by itself, since earlier failures like it also failed that way";
            return;
        }
        spared_fresh_process_ = false;
    }

    const Reason first_reason = verdict.reason;
    const bool failed_alone = fails_alone(checked, job, past, outcome);
    const bool failed_alike = failed_alone && verdict.reason == first_reason;
    if (failed_alone && job.padded_after_configure) {
        forget_earlier_cases(target);
        try_padding_before_configure(target, checked, job, verdict);
    }
    kind.add_diagnosis(verdict.reason, failed_alike);
}

/// If not, the verdict says what the failure depends on.
bool CaseRunner::fails_alone(const Case& checked, const Job& job, Past past, Outcome& outcome) {
    const size_t target = outcome.target;
    Verdict& verdict = outcome.verdict;
    if (past.has_run_a_case) {
        // The rerun line will start a fresh process, so that is the verdict to give if there is one.
        forget_earlier_cases(target);
        CheckResult fresh = run_job(target, checked, job);
        if (fresh.verdict.status == CaseStatus::pass) {
            experience_[target].failures_spread |= past.has_failed;
            if (past.last_case_failed) {
                // The worker was kept only to save time, and the fault has been charged to the case before.
                verdict = std::move(fresh.verdict);
                outcome.times = fresh.times;
                return false;
            }
            verdict.reason = verdict.status == CaseStatus::fail ? Reason::stale_state : verdict.reason;
            verdict.detail += "; passes alone in a fresh process, so it depends on earlier cases or on chance";
            return false;
        }
        if (is_failure(fresh.verdict.status)) {
            verdict = std::move(fresh.verdict);
        }
    }
    if (verdict.reason == Reason::mismatch && !verdict.maps.empty() &&
        passes_each_data_set_alone(target, checked, job)) {
        verdict.reason = Reason::stale_state;
        verdict.detail += "; each set of data passes in a process of its own, so earlier data outlives its kernel";
        return false;
    }
    return true;
}

bool CaseRunner::passes_each_data_set_alone(size_t target, const Case& checked, Job job) {
    const std::vector<DataSet> sets = job.data.sets;
    return sets.size() > 1 && std::all_of(sets.begin(), sets.end(), [&](const DataSet& set) {
               job.data.sets = {set};
               retire_worker(target);
               return !is_failure(run_job(target, checked, job).verdict.status);
           });
}

void CaseRunner::try_padding_before_configure(size_t target, const Case& checked, Job job, Verdict& verdict) {
    if (std::exchange(job.padded_after_configure, false) && verdict.reason != Reason::error &&
        run_job(target, checked, job).verdict.status == CaseStatus::pass) {
        verdict.reason = Reason::stale_state;
        verdict.detail +=
            "; passes with padding_applied: before_configure, so strides or offsets are kept from configure";
    }
}

/// A hunt asks only about the cases that it will show, which are those that it would dump.
void CaseRunner::ask_oclgrind(const Case& checked, Outcome& outcome) {
    const Target& target = targets_[outcome.target];
    int& left = experience_[outcome.target].simulations_left;
    if (target.device.simulated || !conditions_.dumps || left == 0 || !is_small_enough_to_simulate(checked)) {
        return;
    }
    const std::string opinion = oclgrind_opinion(target, settings_, checked, outcome.variant);
    left = opinion.empty() ? 0 : left - 1;
    outcome.verdict.detail += opinion.empty() ? "" : "; " + opinion;
}

void CaseRunner::try_without_padding(const Case& checked, Outcome& outcome) {
    const std::vector<TensorDesc>& tensors = checked.problem.tensors;
    const bool padded = std::any_of(tensors.begin(), tensors.end(), [](const TensorDesc& tensor) {
        return !tensor.is_dense() || tensor.span != tensor.count();
    });
    const Verdict& verdict = outcome.verdict;
    if (!padded || verdict.tensors.empty() ||
        (verdict.status != CaseStatus::fail && verdict.status != CaseStatus::crash)) {
        return;
    }
    Job dense = job_for(checked, outcome.variant);
    dense.padded_after_configure = true;
    dense.problem = dense.problem_at_configure();
    dense.padded_after_configure = false;
    const auto run_dense = [&] { return run_job(outcome.target, checked, dense).verdict.status; };
    // The used worker is believed only if a fresh one has given the same answer for this kind of failure.
    CaseStatus status = spared_fresh_process_ ? run_dense() : CaseStatus::skipped;
    if (!spared_fresh_process_ || !last_kind_->has_had_without_padding(status)) {
        forget_earlier_cases(outcome.target);
        status = run_dense();
        if (last_kind_ != nullptr) {
            last_kind_->add_status_without_padding(status);
        }
    }
    if (status == CaseStatus::pass || is_failure(status)) {
        outcome.verdict.detail +=
            status == CaseStatus::pass ? "; passes with padding: none" : "; fails with padding: none too";
    }
}

}  // namespace aclbench
