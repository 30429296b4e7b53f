#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/timing.h"

namespace aclbench {

// Times and ratios in this file are natural logarithms, so that errors add and 0.05 is about 5%.

/// What a comparison needs of one timing.
struct Measurement {
    /// The one figure that is no logarithm.
    double median_ns = 0;
    double fastest = 0;
    /// The standard error of the median, were it measured again.
    double error = 0;
    struct Probes {
        double compute = 0;
        double memory = 0;
        bool operator==(const Probes&) const = default;
    };
    std::optional<Probes> probes;
    /// How much of the time could follow the memory's speed, from 0 to 1.
    double memory_share = 1;

    bool operator==(const Measurement&) const = default;
};

/// Nothing for a time that is not positive and finite.
std::optional<Measurement> measurement_of(const Timing& time, CacheState cache);

/// What is known of one time against another.
struct Evidence {
    /// New over base, of the medians and of the fastest samples.
    double ratio = 0;
    double fastest_ratio = 0;
    /// The least and the most that the machine itself slowed, by its probes.
    double machine_low = 0;
    double machine_high = 0;
    double error = 0;
    bool calibrated = false;
};

/// `same_machine` lets the probes speak.
Evidence weigh(const Measurement& base, const Measurement& next, bool same_machine);

/// Adds to each error the variation from run to run that the cases show between them.
void allow_for_scatter(std::vector<Evidence>& cases);

/// For the geometric mean of at least one case.
Evidence pool(const std::vector<Evidence>& cases);

enum class Speed { slower, faster, unchanged, inconclusive };

std::string speed_name(Speed speed);

struct SpeedChange {
    Speed speed = Speed::inconclusive;
    /// Plain ratios: as measured, the machine's part in it, and the 95% interval of the kernel's part.
    double ratio = 1;
    double machine = 1;
    double low = 1;
    double high = 1;
    /// Why it is inconclusive, or why a ratio far from 1 is no change.
    const char* why = "";
    /// It is inconclusive, and either looks slower than the threshold or was measured under other conditions.
    bool undecided = false;
};

/// `tests` is how many judgements share one allowance for a false alarm.
SpeedChange judge(const Evidence& evidence, double threshold, size_t tests);

}  // namespace aclbench
