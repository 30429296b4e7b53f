#include "session/case_runner.h"

#include <algorithm>
#include <filesystem>

#include "session/remarks.h"

namespace aclbench {
namespace {

Verdict verdict_with(CaseStatus status, std::string detail, Reason reason = Reason::none) {
    return {.status = status, .reason = reason, .detail = std::move(detail)};
}

std::string folder_name(std::string text) {
    std::replace_if(
        text.begin(), text.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
    return text;
}

}  // namespace

CaseRunner::CaseRunner(const std::vector<Target>& targets, const CheckSettings& settings)
    : executor_(targets, settings), diagnoser_(executor_), histories_(targets.size()) {}

std::vector<Outcome> CaseRunner::offer(size_t target, const Case& checked, const std::string& impl,
                                       const Value& tuning) {
    const auto only = [&](Verdict verdict, const std::string& name = {}) {
        return std::vector<Outcome>{{target, {name}, std::move(verdict), {}, {}}};
    };
    if (!checked.validity.ok()) {
        return only(verdict_with(CaseStatus::invalid, checked.validity.reason()));
    }
    try {
        const auto offered =
            executor_
                .ask(target, checked, Wire::of(Request::validate, executor_.job_without_data(checked, {impl, tuning})))
                .get<Offer>();
        if (offered.impls.empty()) {
            return only(verdict_with(CaseStatus::unsupported, offered.refusal), impl == "all" ? "" : impl);
        }
        std::vector<Outcome> outcomes;
        outcomes.reserve(offered.impls.size());
        for (const std::string& name : offered.impls) {
            outcomes.push_back({target, {name}, {}, {}, {}});
        }
        return outcomes;
    } catch (const Refusal& refusal) {
        return only(verdict_with(CaseStatus::unsupported, refusal.what()));
    } catch (const WorkerLost& lost) {
        return only(lost.verdict, lost.impl);
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        return only(verdict_with(CaseStatus::fail, fmt::format("validate failed: {}", error.what()), Reason::error));
    }
}

void CaseRunner::check(const Case& checked, Outcome& outcome, const RunConditions& conditions) {
    if (outcome.verdict.status != CaseStatus::pass) {
        return;
    }
    // The data depends on the precision, which a kernel declares only once it is configured.
    Precision& expected = histories_[outcome.target].precision;
    check_on_data_for(expected, checked, outcome, conditions);
    const Precision declared = Precision::of(outcome.verdict.liberties);
    if (outcome.verdict.status == CaseStatus::skipped && !outcome.verdict.tensors.empty() && declared != expected) {
        expected = declared;
        check_on_data_for(expected, checked, outcome, conditions);
    }
}

void CaseRunner::check_on_data_for(const Precision& precision, const Case& checked, Outcome& outcome,
                                   const RunConditions& conditions) {
    Job job;
    try {
        job = executor_.job_for(checked, outcome.variant, precision);
    } catch (const OutOfMemory& shortage) {
        outcome.verdict = verdict_with(CaseStatus::skipped, shortage.what());
        return;
    } catch (const std::bad_alloc&) {
        outcome.verdict = verdict_with(CaseStatus::skipped, "the host has no memory for its reference");
        return;
    }
    if (!executor_.reference_mismatch().empty()) {
        outcome.verdict = verdict_with(CaseStatus::fail, executor_.reference_mismatch(), Reason::reference_mismatch);
        return;
    }
    const Target& target = targets()[outcome.target];
    std::string dumped;
    if (!executor_.settings().dump_folder.empty() && conditions.is_shown) {
        dumped =
            fmt::format("{}/{:016x}-{}", executor_.settings().dump_folder, checked.id,
                        folder_name(fmt::format("{}-{}-{}", target.name, target.device_index, outcome.variant.impl)));
        job.dump_folder = std::filesystem::absolute(dumped);  // A plugin may change its worker's working folder.
    }
    const Executor::WorkerHistory past = executor_.past(outcome.target);
    executor_.past(outcome.target).last_case_failed = false;
    CheckResult result = executor_.check(outcome.target, checked, job, conditions);
    if (result.verdict.status == CaseStatus::timeout && past.last_case_failed) {
        // That failure may have left a lock held, in a worker that was kept only to save time.
        result = executor_.check(outcome.target, checked, job, conditions);
        if (result.verdict.status != CaseStatus::timeout) {
            executor_.note_that_failures_spread(outcome.target);
        }
    }
    outcome.verdict = std::move(result.verdict);
    outcome.times = result.times;
    Verdict& verdict = outcome.verdict;
    job.dump_folder.clear();
    if (verdict.status == CaseStatus::fail || verdict.status == CaseStatus::crash) {
        diagnoser_.diagnose({checked, job, past, conditions}, outcome);
        if (!dumped.empty() && is_failure(verdict.status) && (verdict.accuracy || !verdict.maps.empty())) {
            verdict.detail += "; tensors saved in " + dumped;
        }
    }
    if (verdict.status == CaseStatus::pass) {
        try_release(checked, job, outcome, conditions);
    }
    histories_[outcome.target].has_failed |= is_failure(verdict.status);
}

/// A worker's last case is recorded before the worker ends. So that a fault in `release` fails a case, as it does when
/// that case is rerun alone, workers are ended after a pass until one has ended cleanly.
void CaseRunner::try_release(const Case& checked, const Job& job, Outcome& outcome, const RunConditions& conditions) {
    const std::optional<Verdict> released = executor_.try_release(outcome.target);
    Verdict& verdict = outcome.verdict;
    if (released && is_failure(released->status)) {
        verdict.status = released->status;
        verdict.detail = released->detail;
        add_remark(verdict, Remark::passed_until_release);
    } else if (released && !job.layout.is_streamed && job.layout.bytes <= 1 << 24) {
        // The next case should meet what this one leaves in a library's caches.
        if (Verdict again = executor_.check(outcome.target, checked, job, conditions).verdict;
            is_failure(again.status)) {
            verdict = std::move(again);
        }
    }
}

void CaseRunner::finish() {
    for (size_t target = 0; target < targets().size(); ++target) {
        if (const std::string fault = executor_.finish(target); !fault.empty()) {
            const std::string message = fmt::format("{} on {} failed after its cases: {}", targets()[target].name,
                                                    targets()[target].device_name, fault);
            if (!histories_[target].has_failed) {
                throw InputError(message);
            }
            fmt::print(stderr, "aclbench: {}\n", message);
        }
    }
}

}  // namespace aclbench
