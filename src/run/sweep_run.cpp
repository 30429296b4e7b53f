#include "run/sweep_run.h"

#include <algorithm>

#include "base/hash.h"
#include "run/lanes.h"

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

SweepRun::SweepRun(const std::vector<Target>& targets, const CheckSettings& settings, Recorder& recorder)
    : targets_(targets), settings_(settings), recorder_(recorder) {}

uint64_t SweepRun::record_key(const std::string& id, const std::string& backend, const std::string& device,
                              const std::string& impl) const {
    // Unless all are asked for, a target has one record of a case, whichever implementation it chose.
    return hash_bytes(fmt::format("{}\n{}\n{}\n{}", id, backend, device, settings_.impl == "all" ? impl : ""));
}

void SweepRun::keep(const CaseRecord& record) {
    kept_.insert(record_key(record.id, record.backend, record.device, record.impl));
    recorder_.count(record);
}

bool SweepRun::is_kept(const Case& checked, size_t target, const std::string& impl) const {
    return !kept_.empty() && kept_.contains(record_key(fmt::format("{:016x}", checked.id), targets_[target].name,
                                                       targets_[target].device_name, impl));
}

std::vector<Outcome> SweepRun::check_everywhere(Lane& lane, const Case& checked, const Tuner& tuner) const {
    std::vector<Outcome> outcomes;
    for (size_t target = 0; target < targets_.size(); ++target) {
        if (is_kept(checked, target, "")) {
            continue;
        }
        for (Outcome& outcome : lane.offer(target, checked, settings_.impl)) {
            if (is_kept(checked, target, outcome.variant.impl)) {
                continue;
            }
            // A case expected to be unsupported goes on too, as its final descriptors may yet be refused.
            if (outcome.verdict.status == CaseStatus::pass && checked.expected_status != ExpectedStatus::invalid) {
                if (tuner) {
                    tuner(checked, outcome);
                }
                lane.check(checked, outcome);
                lane.try_without_padding(checked, outcome);
            }
            hold_to_expected_status(checked.expected_status, outcome.verdict);
            outcomes.push_back(std::move(outcome));
        }
    }
    return outcomes;
}

void SweepRun::run(CaseStream& cases, ResultsWriter& writer, const Tuner& tuner, const Timer& timer) {
    Progress progress("run");
    int64_t done = 0;
    std::mutex books;
    // Checks share the machine, and timing has it alone. The turnstile keeps new checks from starving a waiting timer.
    std::shared_mutex machine;
    std::mutex turnstile;

    work_in_lanes(targets_, settings_, [&](Lane& lane) {
        const auto enter = [&]<class Lock>(Lock lock) {
            const std::lock_guard in_turn(turnstile);
            lock.lock();
            return lock;
        };
        auto checking = enter(std::shared_lock(machine, std::defer_lock));
        const std::optional<Case> checked = [&] {
            const std::lock_guard lock(books);
            return cases.next();
        }();
        if (!checked) {
            return false;
        }
        std::vector<Outcome> outcomes = check_everywhere(lane, *checked, tuner);
        const bool any_passed = std::any_of(outcomes.begin(), outcomes.end(), [](const Outcome& outcome) {
            return outcome.verdict.status == CaseStatus::pass;
        });
        if (timer && checked->timed && checked->expected_status == ExpectedStatus::runs && any_passed) {
            checking.unlock();
            const auto timing = enter(std::unique_lock(machine, std::defer_lock));
            timer(lane, *checked, outcomes);
        }

        const std::lock_guard lock(books);
        for (Outcome& outcome : outcomes) {
            recorder_.apply_known_failures(*checked, outcome);
            const CaseRecord record = recorder_.record_of(*checked, outcome);
            writer.append(record);
            recorder_.count(record);
        }
        ++done;
        if (progress.due()) {
            progress.show(static_cast<double>(done) / static_cast<double>(cases.size()),
                          fmt::format("{}/{} cases, {} failed", done, cases.size(), recorder_.failures()));
        }
        return true;
    });
}

}  // namespace aclbench
