#include "measure/sampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace aclbench {
namespace {

/// Long against the clock's own cost, and short against a time slice, so that most samples escape other processes.
constexpr double shortest_sample_ns = 400e3;
/// Longer time caps give longer samples, not ever more of them.
constexpr double samples_in_time_cap = 750;
/// Beyond this, a call refills the caches in a negligible part of its time.
constexpr double longest_lead_in_ns = 5e6;
constexpr double longest_interruption_ns = 20e6;
/// As shares of the time cap.
constexpr double warm_up_share = 0.08;
constexpr double least_sampling_share = 0.15;
constexpr double probing_share = 0.1;
/// A second measurement may take this many time caps.
constexpr double confirmation_caps = 10;
/// Stopping at the first tight interval would favour lucky streaks if it were tested after every round.
constexpr double growth_between_looks = 1.4;
/// One run's chance of a false alarm on kernels that lie exactly at the threshold, and the looks that share it.
constexpr double false_alarm_chance = 0.05;
constexpr double looks_allowed_for = 16;
constexpr double noisy_error = 0.02;

struct Entrant {
    Contender* contender;
    bool failed = false;
    int64_t calls = 1;
    double quickest_ns = INFINITY;
    std::vector<double> samples{};
    std::vector<double> compute_probes{};
    std::vector<double> memory_probes{};
    /// The first measurement could not clear it.
    bool suspect = false;
};

class Contest {
public:
    Contest(const std::vector<Contender*>& contenders, std::optional<size_t> baseline, const SamplingPolicy& policy)
        : baseline_(baseline), policy_(policy) {
        for (Contender* contender : contenders) {
            entrants_.push_back({contender});
        }
    }

    std::vector<std::optional<Timing>> run() {
        measure([this](double caps) { return precise_enough(caps); });
        if (name_suspects()) {
            measure([this](double caps) { return precise_enough(caps) && suspects_decided(caps); });
        }
        std::vector<std::optional<Timing>> timings;
        timings.reserve(entrants_.size());
        for (const Entrant& entrant : entrants_) {
            timings.push_back(entrant.failed ? std::nullopt : std::optional(summarise(entrant)));
        }
        return timings;
    }

private:
    int64_t survivors() const {
        return std::count_if(entrants_.begin(), entrants_.end(), [](const Entrant& each) { return !each.failed; });
    }

    /// Null unless the entrant has a ratio.
    const Entrant* baseline_of(const Entrant& entrant) const {
        const Entrant* baseline = baseline_ ? &entrants_[*baseline_] : nullptr;
        return baseline == nullptr || baseline == &entrant || baseline->failed || entrant.failed ? nullptr : baseline;
    }

    std::optional<double> take_sample(Entrant& entrant, bool lead_in) const {
        const std::optional<double> time = entrant.contender->sample({entrant.calls, lead_in, entrants_.size() > 1});
        entrant.failed = !time;
        return time ? std::optional(std::max(*time, 1e-3)) : std::nullopt;  // Times are divided by.
    }

    /// Also finds how many calls fill a sample.
    void warm_up(Entrant& entrant) const {
        const double sample_ns = std::max(shortest_sample_ns, policy_.max_seconds * 1e9 / samples_in_time_cap);
        const double end = policy_.now_seconds() + policy_.max_seconds * warm_up_share;
        // A first call that was interrupted must not pass for a slow kernel, which would go unbatched.
        const auto least_samples = [&] { return entrant.quickest_ns < longest_interruption_ns ? 4 : 1; };
        for (int taken = 0; taken < least_samples() || policy_.now_seconds() < end; ++taken) {
            const std::optional<double> time = take_sample(entrant, false);
            if (!time) {
                return;
            }
            entrant.quickest_ns = std::min(entrant.quickest_ns, *time);
            if (entrant.contender->can_batch()) {
                // A single launch hides the gap between launches, so the batch grows in steps.
                const double filling = std::ceil(sample_ns / std::min(*time, 2 * entrant.quickest_ns));
                entrant.calls = std::min<int64_t>(entrant.calls * 16, std::llround(filling));
            }
        }
    }

    /// A batch's fixed costs must weigh alike on kernels that are close.
    void match_batches() {
        for (Entrant& entrant : entrants_) {
            const Entrant* baseline = baseline_of(entrant);
            if (baseline != nullptr && entrant.quickest_ns < 3 * baseline->quickest_ns &&
                baseline->quickest_ns < 3 * entrant.quickest_ns) {
                entrant.calls = baseline->calls;
            }
        }
    }

    void sample_round(bool displaced) {
        std::vector<size_t> order(entrants_.size());
        std::iota(order.begin(), order.end(), 0);
        for (size_t place = order.size(); place > 1; --place) {  // A fixed order could beat with periodic noise.
            std::swap(order[place - 1], order[random_.between(0, static_cast<int64_t>(place) - 1)]);
        }
        // All or none, since a lead-in changes what is measured.
        const bool lead_in = displaced && std::any_of(entrants_.begin(), entrants_.end(), [](const Entrant& each) {
                                 return each.quickest_ns < longest_lead_in_ns;
                             });
        for (const size_t index : order) {
            Entrant& entrant = entrants_[index];
            if (!entrant.failed) {
                const bool leads_in = lead_in && entrant.quickest_ns < 4 * longest_lead_in_ns;
                entrant.samples.push_back(take_sample(entrant, leads_in).value_or(0));
            }
        }
    }

    void probe_round() {
        if (!policy_.probes) {
            return;
        }
        for (Entrant& entrant : entrants_) {
            const std::optional<ProbeTimes> times = entrant.failed ? std::nullopt : entrant.contender->probe();
            entrant.failed = !times;
            if (times) {
                entrant.compute_probes.push_back(times->compute_ns);
                entrant.memory_probes.push_back(times->memory_ns);
            }
        }
    }

    /// `enough` is given the time spent, in time caps.
    void measure(const std::function<bool(double)>& enough) {
        for (Entrant& entrant : entrants_) {
            entrant.failed = entrant.failed || !entrant.contender->stage_afresh();
        }
        probe_round();  // A device's first probe builds its kernels, which must not eat into the time cap.
        for (Entrant& entrant : entrants_) {
            entrant.samples = entrant.compute_probes = entrant.memory_probes = {};
            if (!entrant.failed) {
                warm_up(entrant);
            }
        }
        match_batches();
        const double start = policy_.now_seconds();
        const auto elapsed = [&] { return policy_.now_seconds() - start; };
        const double cap = policy_.max_seconds * static_cast<double>(entrants_.size());
        double probing = 0;
        bool probed = false;
        double next_look = 0;
        double next_cap = 1;
        for (int64_t round = 1; survivors() > 0; ++round) {
            sample_round(probed || entrants_.size() > 1);
            const double before_probes = elapsed();
            probed = round <= 3 || probing < probing_share * before_probes;
            if (probed) {
                probe_round();
                probing += elapsed() - before_probes;
            }
            const double caps = elapsed() / cap;
            if (static_cast<double>(round) >= next_look || caps >= next_cap) {
                if (enough(caps)) {
                    return;
                }
                next_look = static_cast<double>(round) * growth_between_looks;
                next_cap = caps < 1 ? 1 : confirmation_caps;
            }
        }
    }

    bool precise_enough(double caps) const {
        return std::all_of(entrants_.begin(), entrants_.end(), [&](const Entrant& entrant) {
            if (entrant.failed) {
                return true;
            }
            const Estimate time = estimate_median(entrant.samples);
            if (!time.confident) {  // Only a very slow kernel gets away with so few samples.
                return caps >= confirmation_caps && entrant.samples.size() >= 3;
            }
            return caps >= 1 || (caps >= least_sampling_share && time.relative_error() < policy_.precision);
        });
    }

    bool name_suspects() {
        bool any = false;
        for (Entrant& entrant : entrants_) {
            if (const Entrant* baseline = baseline_of(entrant); baseline != nullptr && policy_.threshold) {
                entrant.suspect = estimate_paired_ratio(entrant.samples, baseline->samples).high > limit();
                any = any || entrant.suspect;
            }
        }
        return any;
    }

    double limit() const { return 1 + policy_.threshold.value_or(0); }

    Estimate strict_ratio(const Entrant& entrant, const Entrant& baseline) const {
        const auto comparisons = static_cast<double>(std::max<int64_t>(policy_.comparisons, 1));
        // Only the interval's lower end raises alarms, and it has half of the interval's chance to miss.
        return estimate_paired_ratio(entrant.samples, baseline.samples,
                                     2 * false_alarm_chance / looks_allowed_for / comparisons);
    }

    bool suspects_decided(double caps) const {
        return std::all_of(entrants_.begin(), entrants_.end(), [&](const Entrant& entrant) {
            const Entrant* baseline = baseline_of(entrant);
            if (!entrant.suspect || baseline == nullptr) {
                return true;
            }
            // However slow a kernel is, it gets the samples without which no slowdown could be shown.
            const Estimate ratio = strict_ratio(entrant, *baseline);
            if (caps >= confirmation_caps) {
                return ratio.confident || ratio.low <= limit();
            }
            return ratio.confident && (ratio.low > limit() || ratio.high < limit());
        });
    }

    Timing summarise(const Entrant& entrant) const {
        const Estimate time = estimate_median(entrant.samples);
        Timing timing;
        timing.median_ns = time.median;
        timing.ci_low_ns = time.low;
        timing.ci_high_ns = time.high;
        timing.min_ns = *std::min_element(entrant.samples.begin(), entrant.samples.end());
        timing.samples_ns = entrant.samples;
        timing.noisy = !time.confident || time.relative_error() > std::max(policy_.precision, noisy_error);
        if (policy_.probes) {
            timing.compute_probe_ns = estimate_median(entrant.compute_probes).median;
            timing.memory_probe_ns = estimate_median(entrant.memory_probes).median;
        }
        if (const Entrant* baseline = baseline_of(entrant)) {
            const Estimate ratio = estimate_paired_ratio(entrant.samples, baseline->samples);
            const Estimate strict = strict_ratio(entrant, *baseline);
            const bool regression = entrant.suspect && strict.confident && strict.low > limit();
            timing.versus = BaselineRatio{{}, ratio.median, ratio.low, ratio.high, regression};
        }
        return timing;
    }

    std::vector<Entrant> entrants_;
    std::optional<size_t> baseline_;
    const SamplingPolicy& policy_;
    Random random_{0};
};

}  // namespace

std::vector<std::optional<Timing>> measure_interleaved(const std::vector<Contender*>& contenders,
                                                       std::optional<size_t> baseline, const SamplingPolicy& policy) {
    return Contest(contenders, baseline, policy).run();
}

}  // namespace aclbench
