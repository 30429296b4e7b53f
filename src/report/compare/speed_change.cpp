#include "report/compare/speed_change.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "measure/statistics.h"

namespace aclbench {
namespace {

/// The chance that a whole comparison calls any unchanged kernel slower, were the errors normal.
constexpr double false_alarm_chance = 0.005;
/// What no interval within a run shows: another process gets other pages, addresses and cores.
constexpr double error_between_runs = 0.01;
constexpr double error_without_probes = 0.02;
/// A kernel follows its machine's probes only roughly. This share of their change counts as error.
constexpr double doubt_in_probes = 0.25;
constexpr double z_95 = 1.96;

double median_of(std::vector<double> values) {
    const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

bool is_time(double ns) {
    return ns > 0 && std::isfinite(ns);
}

/// How far the level wandered during sampling. An interval of the median takes samples to be independent, and so
/// misses it; another run may sit at any of these levels.
double wander_of(const std::vector<double>& samples) {
    constexpr ptrdiff_t parts = 4;
    const auto count = static_cast<ptrdiff_t>(samples.size());
    if (count < 3 * parts) {
        return 0;
    }
    double sum = 0;
    double squares = 0;
    for (ptrdiff_t part = 0; part < parts; ++part) {
        const double level =
            std::log(median_of({samples.begin() + part * count / parts, samples.begin() + (part + 1) * count / parts}));
        sum += level;
        squares += level * level;
    }
    return std::sqrt(std::max(0.0, squares - sum * sum / parts) / (parts - 1));
}

/// The memory probe swings with every neighbour's traffic. That says little about a kernel whose data stays in a core's
/// own cache, or which spends its time in arithmetic.
double memory_share_of(const Timing& time, CacheState cache) {
    constexpr double private_cache_bytes = 1 << 20;
    constexpr double least_share = 0.25;
    const double bytes = time.gbps * time.median_ns;
    const double beyond_cache = cache == CacheState::warm && bytes > 0 ? std::min(1.0, bytes / private_cache_bytes) : 1;
    const double in_arithmetic = time.peak_gflops > 0 ? time.gflops / time.peak_gflops : 0;
    const double in_streaming = time.peak_gbps > 0 ? time.gbps / time.peak_gbps : 0;
    return beyond_cache * std::min(1.0, std::max({least_share, 1 - in_arithmetic, in_streaming}));
}

double error_floor(const Evidence& evidence) {
    return evidence.calibrated ? error_between_runs : error_without_probes;
}

double machine_shift(const Evidence& evidence) {
    return (evidence.machine_low + evidence.machine_high) / 2;
}

}  // namespace

std::optional<Measurement> measurement_of(const Timing& time, CacheState cache) {
    if (!is_time(time.median_ns)) {
        return std::nullopt;
    }
    Measurement measured;
    measured.median_ns = time.median_ns;
    measured.fastest = std::log(time.median_ns);
    if (is_time(time.ci_low_ns) && is_time(time.ci_high_ns)) {
        measured.error = std::abs(std::log(time.ci_high_ns / time.ci_low_ns)) / (2 * z_95);
    }
    const std::vector<double>& samples = time.samples_ns;
    if (!samples.empty() && std::all_of(samples.begin(), samples.end(), is_time)) {
        measured.fastest += std::log(*std::min_element(samples.begin(), samples.end()) / median_of(samples));
        measured.error = std::max(measured.error, wander_of(samples));
    }
    if (is_time(time.compute_probe_ns) && is_time(time.memory_probe_ns)) {
        measured.probes = {std::log(time.compute_probe_ns), std::log(time.memory_probe_ns)};
    }
    measured.memory_share = memory_share_of(time, cache);
    return measured;
}

Evidence weigh(const Measurement& base, const Measurement& next, bool same_machine) {
    Evidence evidence;
    evidence.ratio = std::log(ratio_of_times(next.median_ns, base.median_ns));
    evidence.fastest_ratio = next.fastest - base.fastest;
    evidence.error = base == next ? 0 : std::hypot(base.error, next.error);
    if (same_machine && base.probes && next.probes) {
        const double compute = next.probes->compute - base.probes->compute;
        const double memory = std::lerp(compute, next.probes->memory - base.probes->memory,
                                        std::max(base.memory_share, next.memory_share));
        evidence.machine_low = std::min(compute, memory);
        evidence.machine_high = std::max(compute, memory);
        evidence.calibrated = true;
    }
    return evidence;
}

void allow_for_scatter(std::vector<Evidence>& cases) {
    constexpr size_t fewest_cases = 8;
    constexpr double most_scatter = 0.1;
    if (cases.size() < fewest_cases) {
        return;
    }
    std::vector<double> changes;
    changes.reserve(cases.size());
    for (const Evidence& evidence : cases) {
        changes.push_back(evidence.ratio - machine_shift(evidence));
    }
    // The densest 40% of normal values span about one standard deviation, and cases that really changed leave that
    // span alone, however many they are.
    std::sort(changes.begin(), changes.end());
    const size_t span = changes.size() * 2 / 5;
    double scatter = most_scatter;
    for (size_t first = 0; first + span < changes.size(); ++first) {
        scatter = std::min(scatter, changes[first + span] - changes[first]);
    }
    for (Evidence& evidence : cases) {
        evidence.error = std::max(evidence.error, scatter);
    }
}

Evidence pool(const std::vector<Evidence>& cases) {
    const auto count = static_cast<double>(cases.size());
    Evidence mean;
    mean.calibrated = true;
    for (const Evidence& evidence : cases) {
        mean.ratio += evidence.ratio / count;
        mean.fastest_ratio += evidence.fastest_ratio / count;
        mean.machine_low += evidence.machine_low / count;
        mean.machine_high += evidence.machine_high / count;
        mean.error = std::hypot(mean.error, evidence.error / count);
        mean.calibrated = mean.calibrated && evidence.calibrated;
    }
    return mean;
}

std::string speed_name(Speed speed) {
    constexpr std::array names{"slower", "faster", "unchanged", "inconclusive"};
    return names[static_cast<size_t>(speed)];
}

SpeedChange judge(const Evidence& evidence, double threshold, size_t tests) {
    const double limit = std::log1p(threshold);
    const double least = evidence.ratio - evidence.machine_high;
    const double most = evidence.ratio - evidence.machine_low;
    const double shift = machine_shift(evidence);
    const double error = std::hypot(evidence.error, error_floor(evidence), doubt_in_probes * shift);
    SpeedChange change{Speed::inconclusive, std::exp(evidence.ratio), std::exp(shift), std::exp(least - z_95 * error),
                       std::exp(most + z_95 * error)};

    // Noise only ever adds time, so a real change shows in the fastest samples too.
    const auto proven = [&](double sign, double kernel_part) {
        const double chance = std::erfc(kernel_part / error / std::sqrt(2.0)) / 2;
        return sign * evidence.ratio > limit && sign * evidence.fastest_ratio > limit / 2 &&
               kernel_part - error > limit && chance * static_cast<double>(tests) < false_alarm_chance;
    };
    const bool machine_moved = std::max(evidence.machine_high, -evidence.machine_low) > limit / 2;
    if (proven(1, least)) {
        change.speed = Speed::slower;
    } else if (proven(-1, -most)) {
        change.speed = Speed::faster;
    } else if (std::max(most, -least) + evidence.error <= limit) {
        change.speed = Speed::unchanged;
        if (std::abs(evidence.ratio) > limit) {
            change.why = shift > 0 ? "the machine was slower" : "the machine was faster";
        }
    } else if (machine_moved) {
        change.why = "the machine's speed changed";
    } else {
        change.why = 2 * evidence.error > limit ? "too noisy" : "too near the threshold";
    }
    // A machine that got faster can hide a slowdown, so the kernel's own part counts too.
    change.undecided = change.speed == Speed::inconclusive && std::max(evidence.ratio, evidence.ratio - shift) > limit;
    return change;
}

}  // namespace aclbench
