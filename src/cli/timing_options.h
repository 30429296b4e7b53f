#pragma once

#include "cli/check_options.h"
#include "session/baseline.h"
#include "session/timed_outcomes.h"

namespace aclbench {

/// The options that say how to time, shared by `run` and `tune`.
struct TimingOptions {
    std::string cache = "warm";
    double max_seconds = SamplingPolicy().max_seconds;
    double precision = SamplingPolicy().precision;
    std::string baseline{};
    /// Negative if not given.
    double threshold = -1;

    /// `--max-time` and `--precision`.
    void declare_duration(Command& command);
    /// Those two and `--cache`.
    void declare_sampling(Command& command);
    /// The others.
    void declare_comparison(Command& command);

    /// Throws InputError for options that contradict each other.
    void require_sense(bool will_time) const;
    TimingSettings settings() const;
    /// Adds the baseline's targets. Nothing if it cannot be used, which is reported.
    std::optional<Baseline> find_baseline(const CheckOptions& check, std::vector<Target>& targets) const;
    /// Those that were given, for the rerun lines.
    std::string rerun_options() const;
    /// Adds what decides the run's times, and what casts doubt on them.
    void describe(const std::vector<Target>& targets, RunRecord& run) const;
    /// Says of the run's targets which are the baseline, and which are held to it.
    static void describe_roles(const std::vector<Target>& targets, const Baseline& baseline, RunRecord& run);
};

}  // namespace aclbench
