#include "session/timer.h"

#include <algorithm>

namespace aclbench {

Timer::Timer(const CheckSettings& checks, const Baseline& baseline, TimingSettings settings, int64_t cases)
    : checks_(checks), baseline_(baseline), settings_(std::move(settings)), cases_(cases) {}

std::string Timer::default_impl(CaseRunner& runner, const Case& checked, const std::vector<Outcome>& outcomes,
                                size_t target) const {
    if (checks_.impl == "all") {
        return runner.offer(target, checked, "").front().variant.impl;
    }
    const auto only = std::find_if(outcomes.begin(), outcomes.end(),
                                   [&](const Outcome& outcome) { return outcome.target == target; });
    return only == outcomes.end() ? "" : only->variant.impl;
}

void Timer::time(CaseRunner& runner, const Case& checked, std::vector<Outcome>& outcomes) {
    const std::vector<TimingGroup> groups =
        plan_timing_groups(runner.targets(), baseline_, outcomes,
                           [&](size_t target) { return default_impl(runner, checked, outcomes, target); });
    int64_t ratios = 0;
    for (const TimingGroup& group : groups) {
        ratios += std::ssize(group.outcomes) - 1;
    }
    settings_.policy.comparisons = cases_ * ratios;

    for (const TimingGroup& group : groups) {
        time_outcomes(runner, checked, group.outcomes, group.has_baseline ? std::optional<size_t>(0) : std::nullopt,
                      settings_);
        const Outcome& leader = *group.outcomes.front();
        const Target& leading = runner.targets()[leader.target];
        for (Outcome* outcome : group.outcomes) {
            if (!outcome->time) {
                continue;
            }
            settings_.rooflines->complete(runner, checked, *outcome, settings_.cache);
            if (std::optional<BaselineRatio>& versus = outcome->time->versus) {
                versus->baseline = leading.name;
                versus->baseline += outcome->target == leader.target ? " " + leader.variant.impl : "";
            }
        }
    }
}

}  // namespace aclbench
