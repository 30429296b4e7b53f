#pragma once

#include <atomic>
#include <mutex>

#include "hunt/case_source.h"
#include "hunt/coverage.h"
#include "hunt/fault_ledger.h"
#include "session/progress.h"
#include "session/recorder.h"

namespace aclbench {

struct HuntLimits {
    /// 0 for no limit, as is `seconds`.
    int64_t cases = 0;
    double seconds = 0;
    uint64_t seed = 0;
    bool sparse = false;
    /// Tunable parameters vary too.
    bool tunings = false;
};

/// Checks generated cases of one hunted, and shrinks what fails. What it found stays readable after an interruption.
class Hunt {
public:
    /// Every reference must outlive it.
    Hunt(const HuntTarget& hunted, const HuntLimits& limits, const CheckSettings& settings, Recorder& recorder,
         ResultsWriter& writer);

    /// Throws InputError and Interrupted.
    void run(const std::vector<Target>& targets);

    const std::vector<Fault>& faults() const { return ledger_.faults(); }
    /// What was covered and what was not, under a heading. Each line ends in a newline.
    std::string summary() const;

private:
    bool step(CaseRunner& runner);
    std::optional<CaseGroup> next_group(CaseRunner& runner);
    /// Checks one of a group's cases, and records it unless it is a sibling that passes. False if it fails.
    bool try_case(CaseRunner& runner, const CaseGroup& group, size_t index);
    bool is_unlisted_failure(const Failure& tried) const;
    RunConditions hunting_conditions() const { return {.impatient = !patient_, .is_shown = false}; }
    /// Returns the smallest case of its fault, or null if the case passes after all or fails in a known way.
    Value investigate(CaseRunner& runner, Failure& failure);
    Failure without_special_values(CaseRunner& runner, Failure failure) const;
    void find_history(CaseRunner& runner, Failure& failure) const;
    bool confirm(CaseRunner& runner, Failure& shrunk) const;
    bool is_difference(const Fault& fault) const;
    std::vector<std::string> advice() const;
    void note_repeat(const Verdict& verdict);
    void record(const Case& checked, Outcome& outcome, Value shrunk);

    const HuntTarget& hunted_;
    HuntLimits limits_;
    const CheckSettings& settings_;
    Recorder& recorder_;
    ResultsWriter& writer_;

    /// The target was once merely slow, so its calls get their full time.
    std::atomic<bool> patient_ = false;

    /// Each of these guards what follows it. They are taken in this order.
    std::mutex drawing_;
    CaseSource source_;
    int64_t drawn_ = 0;

    std::mutex investigating_;
    FaultLedger ledger_;

    std::mutex books_;
    Progress progress_;
    Coverage coverage_;
    /// What every case that ran had, such as the only type that the kernel takes. It tells nothing about a fault.
    std::optional<std::set<std::string>> common_needs_;
    int64_t checked_ = 0;
    int64_t faults_found_ = 0;
    int64_t known_failures_ = 0;
    int64_t costly_repeats_ = 0;
    std::string why_stopped_;
    double seconds_taken_ = 0;
};

}  // namespace aclbench
