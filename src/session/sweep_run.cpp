#include "session/sweep_run.h"

#include <algorithm>

#include "base/hash.h"
#include "session/jobs.h"
#include "session/machine_turns.h"

namespace aclbench {
namespace {

void hold_to_expected_status(ExpectedStatus expected, Verdict& verdict) {
    if (expected == ExpectedStatus::runs || verdict.status == CaseStatus::crash ||
        verdict.status == CaseStatus::timeout) {
        return;
    }
    const CaseStatus wanted = expected == ExpectedStatus::invalid ? CaseStatus::invalid : CaseStatus::unsupported;
    const bool refused = verdict.status == CaseStatus::invalid || verdict.status == CaseStatus::unsupported;
    if (verdict.status == wanted) {
        verdict.detail = fmt::format("{}, as expected: {}", status_name(wanted), verdict.detail);
        verdict.status = CaseStatus::pass;
        return;
    }
    verdict.detail = refused ? fmt::format("expected {}, but it is {}: {}", status_name(wanted),
                                           status_name(verdict.status), verdict.detail)
                             : fmt::format("expected {}, but it was accepted", status_name(wanted));
    verdict.reason = refused ? Reason::error : Reason::accepts_invalid;
    verdict.status = CaseStatus::fail;
}

}  // namespace

SweepRun::SweepRun(const std::vector<Target>& targets, const Baseline& baseline, const CheckSettings& settings,
                   Recorder& recorder)
    : targets_(targets), baseline_(baseline), settings_(settings), recorder_(recorder) {}

uint64_t SweepRun::record_key(const std::string& id, const std::string& backend, const std::string& device,
                              const std::string& impl) const {
    // Unless all are asked for, a target has one record of a case, whichever implementation it chose.
    // A backend's only device may have changed, if the run is resumed on another machine.
    const bool is_alone = std::ranges::count(targets_, backend, &Target::name) == 1;
    return hash_bytes(
        fmt::format("{}\n{}\n{}\n{}", id, backend, is_alone ? "" : device, settings_.impl == "all" ? impl : ""));
}

void SweepRun::keep(const CaseRecord& record) {
    kept_.insert(record_key(record.id, record.backend, record.device, record.impl));
    count(record);
}

bool SweepRun::is_kept(const Case& checked, size_t target, const std::string& impl) const {
    return !kept_.empty() && kept_.contains(record_key(fmt::format("{:016x}", checked.id), targets_[target].name,
                                                       targets_[target].device_name, impl));
}

void SweepRun::count(const CaseRecord& record) {
    recorder_.count(record);
    const bool is_baseline = std::any_of(baseline_.targets.begin(), baseline_.targets.end(), [&](size_t target) {
        return targets_[target].name == record.backend && targets_[target].device_name == record.device;
    });
    const bool stands_alone = baseline_.targets.size() == targets_.size();
    baseline_failures_ += is_baseline && !stands_alone && is_failure(record.verdict.status) ? 1 : 0;
    uncompared_ += record.time && !record.time->versus && !is_baseline ? 1 : 0;
}

void SweepRun::check_on(CaseRunner& runner, const Case& checked, size_t target, const Tuner& tuner,
                        std::vector<Outcome>& outcomes) const {
    // A record that is still missing needs its baseline beside it, even one that has been recorded.
    const bool is_needed = baseline_.has(target) && (!outcomes.empty() || baseline_.targets.size() == targets_.size());
    if (is_kept(checked, target, "") && !is_needed) {
        return;
    }
    const std::string op = checked.op->name;
    std::vector<Outcome> offered =
        runner.offer(target, checked, baseline_.impl_for(targets_, target, op, settings_.impl));
    const auto kept = [&](const Outcome& outcome) { return is_kept(checked, target, outcome.variant.impl); };
    if (!is_needed || (outcomes.empty() && std::all_of(offered.begin(), offered.end(), kept))) {
        std::erase_if(offered, kept);
    }
    for (Outcome& outcome : offered) {
        if (tuner && !(baseline_.is_control && baseline_.has(target))) {
            tuner(runner, checked, outcome);
        }
        // A case expected to be unsupported goes on too, as its final descriptors may yet be refused.
        if (outcome.verdict.status == CaseStatus::pass && checked.expected_status != ExpectedStatus::invalid) {
            runner.check(checked, outcome);
            runner.try_without_padding(checked, outcome);
        }
        hold_to_expected_status(checked.expected_status, outcome.verdict);
        outcomes.push_back(std::move(outcome));
    }
    if (settings_.will_time && (settings_.jobs > 1 || targets_.size() > 1) && !offered.empty()) {
        settle_worker(runner, checked, target);
    }
}

std::vector<Outcome> SweepRun::check_everywhere(CaseRunner& runner, const Case& checked, const Tuner& tuner) const {
    std::vector<Outcome> outcomes;
    for (const bool baselines : {false, true}) {
        for (size_t target = 0; target < targets_.size(); ++target) {
            if (baseline_.has(target) == baselines) {
                check_on(runner, checked, target, tuner, outcomes);
            }
        }
    }
    std::stable_sort(outcomes.begin(), outcomes.end(),
                     [](const Outcome& a, const Outcome& b) { return a.target < b.target; });
    return outcomes;
}

void SweepRun::run(CaseStream& cases, ResultsWriter& writer, const Tuner& tuner, Timer* timer) {
    Progress progress("run");
    int64_t done = 0;
    std::mutex books;
    MachineTurns turns;

    work_in_jobs(targets_, settings_, [&](CaseRunner& runner) {
        MachineTurns::Turn turn(turns);
        const std::optional<Case> checked = [&] {
            const std::lock_guard lock(books);
            return cases.next();
        }();
        if (!checked) {
            turn.outwait_all();  // Ending this runner's workers is work too.
            return false;
        }
        std::vector<Outcome> outcomes = check_everywhere(runner, *checked, tuner);
        const bool any_passed = std::any_of(outcomes.begin(), outcomes.end(), [](const Outcome& outcome) {
            return outcome.verdict.status == CaseStatus::pass;
        });
        if (timer != nullptr && checked->timed && !checked->problem.has_empty_tensor() &&
            checked->expected_status == ExpectedStatus::runs && any_passed) {
            turn.take_whole_machine();
            timer->time(runner, *checked, outcomes);
        }

        const std::lock_guard lock(books);
        for (Outcome& outcome : outcomes) {
            if (!is_kept(*checked, outcome.target, outcome.variant.impl)) {
                recorder_.apply_known_failures(*checked, outcome);
                const CaseRecord record = recorder_.record_of(*checked, outcome);
                writer.append(record);
                count(record);
            }
        }
        ++done;
        if (progress.due()) {
            progress.show(static_cast<double>(done) / static_cast<double>(cases.size()),
                          fmt::format("{}/{} cases, {} failed", done, cases.size(), recorder_.counts().failures()));
        }
        return true;
    });
}

}  // namespace aclbench
