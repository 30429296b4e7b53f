#pragma once

#include "measure/sampling.h"
#include "session/case_runner.h"
#include "session/rooflines.h"

namespace aclbench {

struct TimingSettings {
    CacheState cache = CacheState::warm;
    SamplingPolicy policy;
    /// Copies of the settings share the limits that have been measured.
    std::shared_ptr<Rooflines> rooflines = std::make_shared<Rooflines>();
};

/// Times passing outcomes of one case in turn, and checks that the timed calls did their work. Each gets its `time`,
/// with no roofline and no name for its baseline, or the verdict that it earned meanwhile. `baseline` indexes
/// `outcomes`.
void time_outcomes(CaseRunner& runner, const Case& checked, const std::vector<Outcome*>& outcomes,
                   std::optional<size_t> baseline, const TimingSettings& settings);

/// Completes a time that has its median.
void add_rates_and_set_up(Timing& time, const Case& checked, const SetUpTimes& set_up);

/// Waits until the threads of the target's worker sleep, and warns once if they never do.
void settle_worker(CaseRunner& runner, const Case& checked, size_t target);

/// Prints each distinct warning once.
void warn_once(const std::string& warning);

}  // namespace aclbench
