#pragma once

#include "session/baseline.h"
#include "session/timed_outcomes.h"

namespace aclbench {

/// Times the cases of one run. Only one runner at a time may use it.
class Timer {
public:
    /// `cases` is how many the run has: they share one chance of a false alarm.
    Timer(const CheckSettings& checks, const Baseline& baseline, TimingSettings settings, int64_t cases);

    /// Gives each passing outcome its time, its share of the roofline and its ratio to the baseline.
    void time(CaseRunner& runner, const Case& checked, std::vector<Outcome>& outcomes);

private:
    std::string default_impl(CaseRunner& runner, const Case& checked, const std::vector<Outcome>& outcomes,
                             size_t target) const;

    const CheckSettings& checks_;
    const Baseline& baseline_;
    TimingSettings settings_;
    int64_t cases_;
};

}  // namespace aclbench
