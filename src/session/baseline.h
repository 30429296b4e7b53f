#pragma once

#include "session/case_runner.h"

namespace aclbench {

bool on_one_device(const Target& a, const Target& b);
/// The index of the same backend on the same device, which is appended if it is missing.
size_t find_or_add_target(std::vector<Target>& targets, Target wanted);

/// The targets that `--baseline` names: one for each of its devices. Empty without the option.
struct Baseline {
    std::vector<size_t> targets;
    /// It is a second copy of the only backend, and runs its own choice, untuned: `--impl` and `--tuning` then show
    /// what they gain.
    bool is_control = false;

    bool has(size_t target) const;
    /// What stands for `--impl` on this target.
    std::string impl_for(const std::vector<Target>& all, size_t target, const std::string& op,
                         const std::string& impl) const;
};

/// Finds the baseline's targets in `targets`, and appends those that are missing. If all of `targets` are the
/// baseline's, they are appended again, to be timed against themselves, unless `--impl all` gives them rivals.
Baseline add_baseline(std::vector<Target>& targets, std::vector<Target> wanted, bool all_impls);

/// Outcomes that are timed in turn.
struct TimingGroup {
    std::vector<Outcome*> outcomes;
    /// The first is the others' baseline.
    bool has_baseline = false;
};

/// Puts each passing outcome into one group. Its baseline is on its own device if one is, and has its implementation's
/// name if one has, or else is the one that `default_impl` names for that target.
std::vector<TimingGroup> plan_timing_groups(const std::vector<Target>& targets, const Baseline& baseline,
                                            std::vector<Outcome>& outcomes,
                                            const std::function<std::string(size_t)>& default_impl);

}  // namespace aclbench
