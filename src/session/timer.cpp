#include "session/timer.h"

#include <algorithm>

namespace aclbench {

Timer::Timer(const CheckSettings& checks, const Baseline& baseline, TimingSettings settings, int64_t cases)
    : checks_(checks), baseline_(baseline), settings_(std::move(settings)), cases_(cases) {}

std::string Timer::default_impl(Lane& lane, const Case& checked, const std::vector<Outcome>& outcomes,
                                size_t target) const {
    if (checks_.impl == "all") {
        return lane.offer(target, checked, "").front().variant.impl;
    }
    const auto only = std::find_if(outcomes.begin(), outcomes.end(),
                                   [&](const Outcome& outcome) { return outcome.target == target; });
    return only == outcomes.end() ? "" : only->variant.impl;
}

void Timer::time(Lane& lane, const Case& checked, std::vector<Outcome>& outcomes) {
    const std::vector<Heat> heats = plan_heats(lane.targets(), baseline_, outcomes, [&](size_t target) {
        return default_impl(lane, checked, outcomes, target);
    });
    int64_t ratios = 0;
    for (const Heat& heat : heats) {
        ratios += std::ssize(heat.outcomes) - 1;
    }
    settings_.policy.comparisons = cases_ * ratios;

    for (const Heat& heat : heats) {
        time_outcomes(lane, checked, heat.outcomes, heat.has_baseline ? std::optional<size_t>(0) : std::nullopt,
                      settings_);
        const Outcome& leader = *heat.outcomes.front();
        const Target& leading = lane.targets()[leader.target];
        for (Outcome* outcome : heat.outcomes) {
            if (!outcome->time) {
                continue;
            }
            settings_.rooflines->complete(lane, checked, *outcome, settings_.cache);
            if (std::optional<BaselineRatio>& versus = outcome->time->versus) {
                versus->baseline = leading.name;
                versus->baseline += outcome->target == leader.target ? " " + leader.variant.impl : "";
            }
        }
    }
}

}  // namespace aclbench
