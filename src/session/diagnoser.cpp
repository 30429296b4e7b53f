#include "session/diagnoser.h"

#include <algorithm>
#include <utility>

#include "check/strided.h"
#include "session/oclgrind_opinion.h"
#include "session/remarks.h"

namespace aclbench {

Verdict Diagnoser::rerun(const Subject& subject, const Job& job, size_t target) {
    return executor_.check(target, subject.checked, job, subject.conditions).verdict;
}

void Diagnoser::diagnose(const Subject& subject, Outcome& outcome) {
    last_kind_ = nullptr;
    spared_fresh_process_ = false;
    const size_t target = outcome.target;
    Verdict& verdict = outcome.verdict;
    const bool needs_no_rerun = verdict.reason == Reason::race || verdict.reason == Reason::accepts_invalid;
    if (executor_.targets()[target].capabilities().restart_is_costly) {
        const bool crashed = verdict.status == CaseStatus::crash;
        if (!needs_no_rerun) {
            try_padding_before_configure(subject, target, verdict);
        }
        if (crashed && subject.conditions.is_shown) {
            ask_oclgrind(subject.checked, outcome);
        }
        return;
    }

    FailureKind& kind = histories_[target].failure_kinds[failure_signature(subject.job, verdict)];
    last_kind_ = &kind;
    // The first case of a process is always diagnosed in full, which is how a caller asks for that.
    spared_fresh_process_ = !kind.needs_fresh_process() && subject.past.has_run_a_case;
    if (needs_no_rerun) {
        kind.add_diagnosis(verdict.reason, true);
        return;
    }
    if (spared_fresh_process_) {
        Verdict quick = verdict;
        try_padding_before_configure(subject, target, quick);
        if (quick.reason == kind.reason()) {
            verdict = std::move(quick);
            add_remark(verdict, Remark::not_rerun);
            return;
        }
        spared_fresh_process_ = false;
    }

    const Reason first_reason = verdict.reason;
    const bool failed_alone = fails_alone(subject, outcome);
    const bool failed_alike = failed_alone && verdict.reason == first_reason;
    if (failed_alone && subject.job.padded_after_configure) {
        executor_.forget_earlier_cases(target);
        try_padding_before_configure(subject, target, verdict);
    }
    kind.add_diagnosis(verdict.reason, failed_alike);
}

/// If not, the verdict says what the failure depends on.
bool Diagnoser::fails_alone(const Subject& subject, Outcome& outcome) {
    const size_t target = outcome.target;
    Verdict& verdict = outcome.verdict;
    if (subject.past.has_run_a_case) {
        // The rerun line will start a fresh process, so that is the verdict to give if there is one.
        executor_.forget_earlier_cases(target);
        CheckResult fresh = executor_.check(target, subject.checked, subject.job, subject.conditions);
        if (fresh.verdict.status == CaseStatus::pass) {
            if (subject.past.has_failed) {
                executor_.note_that_failures_spread(target);
            }
            if (subject.past.last_case_failed) {
                // The worker was kept only to save time, and the fault has been charged to the case before.
                verdict = std::move(fresh.verdict);
                outcome.times = fresh.times;
                return false;
            }
            verdict.reason = verdict.status == CaseStatus::fail ? Reason::stale_state : verdict.reason;
            add_remark(verdict, Remark::passes_alone);
            return false;
        }
        if (is_failure(fresh.verdict.status)) {
            verdict = std::move(fresh.verdict);
        }
    }
    if (verdict.reason == Reason::mismatch && !verdict.maps.empty() && passes_each_data_set_alone(subject, target)) {
        verdict.reason = Reason::stale_state;
        add_remark(verdict, Remark::passes_each_set_alone);
        return false;
    }
    return true;
}

bool Diagnoser::passes_each_data_set_alone(const Subject& subject, size_t target) {
    Job job = subject.job;
    const std::vector<DataSet> sets = job.layout.sets;
    return sets.size() > 1 && std::all_of(sets.begin(), sets.end(), [&](const DataSet& set) {
               job.layout.sets = {set};
               executor_.retire_worker(target);
               return !is_failure(rerun(subject, job, target).status);
           });
}

void Diagnoser::try_padding_before_configure(const Subject& subject, size_t target, Verdict& verdict) {
    Job job = subject.job;
    if (std::exchange(job.padded_after_configure, false) && verdict.reason != Reason::error &&
        rerun(subject, job, target).status == CaseStatus::pass) {
        verdict.reason = Reason::stale_state;
        add_remark(verdict, Remark::passes_if_padded_before_configure);
    }
}

void Diagnoser::ask_oclgrind(const Case& checked, Outcome& outcome) {
    const Target& target = executor_.targets()[outcome.target];
    int& left = histories_[outcome.target].simulations_left;
    if (target.device.api != DeviceApi::opencl || target.device.simulated || left == 0 ||
        !is_small_enough_to_simulate(checked)) {
        return;
    }
    const std::string opinion = oclgrind_opinion(target, executor_.settings(), checked, outcome.variant);
    left = opinion.empty() ? 0 : left - 1;
    outcome.verdict.detail += opinion.empty() ? "" : "; " + opinion;
}

void Diagnoser::try_without_padding(const Case& checked, Outcome& outcome) {
    const std::vector<TensorDesc>& tensors = checked.problem.tensors;
    const bool padded = std::any_of(tensors.begin(), tensors.end(), [](const TensorDesc& tensor) {
        return !tensor.is_dense() || tensor.span != with_whole_blocks(tensor).items();
    });
    const Verdict& verdict = outcome.verdict;
    if (!padded || verdict.tensors.empty() ||
        (verdict.status != CaseStatus::fail && verdict.status != CaseStatus::crash)) {
        return;
    }
    Job dense = executor_.job_for(checked, outcome.variant);
    dense.padded_after_configure = true;
    dense.problem = dense.problem_at_configure();
    dense.padded_after_configure = false;
    const auto run_dense = [&] { return executor_.check(outcome.target, checked, dense, {}).verdict.status; };
    // The used worker is believed only if a fresh one has given the same answer for this kind of failure.
    CaseStatus status = spared_fresh_process_ ? run_dense() : CaseStatus::skipped;
    if (!spared_fresh_process_ || !last_kind_->has_had_without_padding(status)) {
        executor_.forget_earlier_cases(outcome.target);
        status = run_dense();
        if (last_kind_ != nullptr) {
            last_kind_->add_status_without_padding(status);
        }
    }
    if (status == CaseStatus::pass || is_failure(status)) {
        add_remark(outcome.verdict,
                   status == CaseStatus::pass ? Remark::passes_without_padding : Remark::fails_without_padding);
    }
    const auto spans_over_2_gib = [](const TensorDesc& tensor) { return tensor.buffer_bytes() > int64_t{1} << 31; };
    if (status == CaseStatus::pass && std::ranges::any_of(checked.problem.tensors, spans_over_2_gib)) {
        add_remark(outcome.verdict, Remark::index_may_overflow);
    }
}

}  // namespace aclbench
