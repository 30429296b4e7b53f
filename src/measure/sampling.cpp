#include "measure/sampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "measure/gate.h"

namespace aclbench {
namespace {

/// Long against the clock's own cost, and short against a time slice, so that most samples escape other processes.
constexpr double shortest_sample_ns = 400e3;
/// Longer time caps give longer samples, not ever more of them.
constexpr double samples_in_time_cap = 750;
/// Beyond this, a call refills the caches and changes hands in a negligible part of its time.
constexpr double longest_short_call_ns = 5e6;
constexpr double longest_interruption_ns = 20e6;
/// Other processes only ever add time, so the quickest of a few short samples is far steadier than one.
constexpr int samples_in_short_turn = 3;
/// As shares of the time cap.
constexpr double warm_up_share = 0.08;
constexpr double least_sampling_share = 0.15;
constexpr double probing_share = 0.1;
/// A slow kernel may take this many time caps to reach the six turns that an interval needs.
constexpr double caps_for_an_interval = 10;
constexpr size_t fewest_turns = 3;
/// A crowded machine can use up a time cap in a few turns, and would then vote at random.
constexpr size_t turns_for_a_vote = 15;
/// Stopping at the first tight interval would favour lucky streaks if it were tested after every round.
constexpr double growth_between_looks = 1.4;
constexpr double noisy_error = 0.02;

/// What one measurement of one kernel found.
struct Readings {
    std::vector<double> samples;
    /// The quickest sample of each turn.
    std::vector<double> turns;
    std::vector<double> compute_probes;
    std::vector<double> memory_probes;

    void append(const Readings& more) {
        for (const auto list :
             {&Readings::samples, &Readings::turns, &Readings::compute_probes, &Readings::memory_probes}) {
            (this->*list).insert((this->*list).end(), (more.*list).begin(), (more.*list).end());
        }
    }
};

struct Entrant {
    Contender* contender;
    bool failed = false;
    int64_t calls = 1;
    double quickest_ns = INFINITY;
    Readings latest{};
    /// The first measurement's probes; and its samples, or else those of all later ones.
    Readings kept{};
    std::optional<Gate> gate{};
};

class Contest {
public:
    Contest(const std::vector<Contender*>& contenders, std::optional<size_t> baseline, const SamplingPolicy& policy)
        : baseline_(baseline), policy_(policy) {
        for (Contender* contender : contenders) {
            entrants_.push_back({contender});
            if (policy.threshold) {
                entrants_.back().gate.emplace(*policy.threshold, policy.comparisons);
            }
        }
    }

    std::vector<std::optional<Timing>> run() {
        for (int measurement = 0; measurement == 0 || any_entrant(&Contest::wants_measurement); ++measurement) {
            if (measurement > 0) {
                for_survivors([](Entrant& entrant) { entrant.contender->restart(); });
            }
            measure(measurement == 0 ? &Contest::lacks_precision : &Contest::lacks_evidence,
                    policy_.probes && measurement == 0);
            for_survivors([](Entrant& entrant) { entrant.failed = !entrant.contender->verify(); });
            for_survivors([&](Entrant& entrant) {
                if (measurement == 1) {
                    entrant.kept.samples = entrant.kept.turns = {};
                }
                entrant.kept.append(entrant.latest);
                if (entrant.gate && baseline_of(entrant) != nullptr) {
                    entrant.gate->add_measurement(latest_ratios(entrant));
                }
            });
        }
        std::vector<std::optional<Timing>> timings;
        timings.reserve(entrants_.size());
        for (const Entrant& entrant : entrants_) {
            timings.push_back(entrant.failed ? std::nullopt : std::optional(summarise(entrant)));
        }
        return timings;
    }

private:
    using Question = bool (Contest::*)(const Entrant&) const;

    bool any_entrant(Question question) const {
        return std::any_of(entrants_.begin(), entrants_.end(),
                           [&](const Entrant& entrant) { return !entrant.failed && (this->*question)(entrant); });
    }

    void for_survivors(const std::function<void(Entrant&)>& action) {
        for (Entrant& entrant : entrants_) {
            if (!entrant.failed) {
                action(entrant);
            }
        }
    }

    /// Null unless the entrant has a ratio.
    const Entrant* baseline_of(const Entrant& entrant) const {
        const Entrant* baseline = baseline_ ? &entrants_[*baseline_] : nullptr;
        return baseline == nullptr || baseline == &entrant || baseline->failed ? nullptr : baseline;
    }

    std::vector<double> latest_ratios(const Entrant& entrant) const {
        return paired_ratios(entrant.latest.turns, baseline_of(entrant)->latest.turns);
    }

    bool is_suspect(const Entrant& entrant) const {
        return entrant.gate && entrant.gate->ruling() == Gate::Ruling::open && baseline_of(entrant) != nullptr;
    }

    bool wants_measurement(const Entrant& entrant) const {
        const Entrant* baseline = baseline_of(entrant);
        return entrant.gate && baseline != nullptr &&
               entrant.gate->wants_measurement(ratio_of_times(median_time(entrant), median_time(*baseline)));
    }

    static double median_time(const Entrant& entrant) { return estimate_median(entrant.kept.samples).median; }

    bool lacks_turns(const Entrant& entrant) const {
        const std::vector<double>& turns = entrant.latest.turns;
        return turns.size() < fewest_turns || (caps_ < caps_for_an_interval && !estimate_median(turns).confident);
    }

    bool lacks_precision(const Entrant& entrant) const {
        return lacks_turns(entrant) || caps_ < least_sampling_share ||
               (caps_ < 1 && estimate_median(entrant.latest.samples).relative_error() >= policy_.precision);
    }

    bool lacks_evidence(const Entrant& entrant) const {
        const bool has_time = caps_ < (entrant.latest.turns.size() < turns_for_a_vote ? caps_for_an_interval : 1);
        return lacks_turns(entrant) || caps_ < least_sampling_share ||
               (has_time && entrant.gate && is_suspect(entrant) && !entrant.gate->is_clear_cut(latest_ratios(entrant)));
    }

    /// The quickest of the samples, which are added to `entrant.latest`; nothing if it failed.
    static std::optional<double> take_turn(Entrant& entrant, const SampleRequest& request) {
        std::vector<double> samples = entrant.contender->sample(request);
        entrant.failed = samples.empty();
        if (entrant.failed) {
            return std::nullopt;
        }
        for (double& sample : samples) {
            sample = std::max(sample, 1e-3);  // Times are divided by.
        }
        entrant.latest.append({samples, {*std::min_element(samples.begin(), samples.end())}, {}, {}});
        return entrant.latest.turns.back();
    }

    /// Also finds how many calls fill a sample.
    void warm_up(Entrant& entrant) const {
        const double sample_ns = std::max(shortest_sample_ns, policy_.max_seconds * 1e9 / samples_in_time_cap);
        const double end = policy_.now_seconds() + policy_.max_seconds * warm_up_share;
        // A first call that was interrupted must not pass for a slow kernel, which would go unbatched.
        const auto least_samples = [&] { return entrant.quickest_ns < longest_interruption_ns ? 4 : 1; };
        for (int taken = 0; taken < least_samples() || policy_.now_seconds() < end; ++taken) {
            const std::optional<double> time = take_turn(entrant, {.calls = entrant.calls});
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
        if (entrants_.size() > 1) {
            entrant.contender->rest();
        }
    }

    /// A batch's fixed costs must weigh alike on kernels that are close.
    void match_batch(Entrant& entrant) const {
        const Entrant* baseline = baseline_of(entrant);
        if (baseline != nullptr && entrant.quickest_ns < 3 * baseline->quickest_ns &&
            baseline->quickest_ns < 3 * entrant.quickest_ns) {
            entrant.calls = baseline->calls;
        }
    }

    void sample_round(bool after_probes) {
        std::vector<size_t> order(entrants_.size());
        std::iota(order.begin(), order.end(), 0);
        for (size_t place = order.size(); place > 1; --place) {  // A fixed order could beat with periodic noise.
            std::swap(order[place - 1], order[random_.between(0, static_cast<int64_t>(place) - 1)]);
        }
        // Kernels that are close must be treated alike, even if they lie on either side of the limit.
        const bool any_short = std::any_of(entrants_.begin(), entrants_.end(), [](const Entrant& each) {
            return each.quickest_ns < longest_short_call_ns;
        });
        const bool has_rivals = entrants_.size() > 1;
        for (const size_t index : order) {
            Entrant& entrant = entrants_[index];
            const bool is_short = any_short && entrant.quickest_ns < 4 * longest_short_call_ns;
            if (!entrant.failed) {
                take_turn(entrant, {.calls = entrant.calls,
                                    .samples = is_short && has_rivals ? samples_in_short_turn : 1,
                                    .lead_in = is_short && (has_rivals || after_probes || entrant.calls > 1),
                                    .hands_over = has_rivals});
            }
        }
    }

    void probe_round() {
        for_survivors([](Entrant& entrant) {
            const std::optional<ProbeTimes> times = entrant.contender->probe();
            entrant.failed = !times;
            if (times) {
                entrant.latest.append({{}, {}, {times->compute_ns}, {times->memory_ns}});
            }
        });
    }

    /// Samples until no entrant wants more.
    void measure(Question wants_more, bool with_probes) {
        for_survivors([](Entrant& entrant) { entrant.failed = !entrant.contender->stage(); });
        if (with_probes) {
            probe_round();  // A device's first probe builds its kernels, which must not eat into the time cap.
        }
        for_survivors([&](Entrant& entrant) { warm_up(entrant); });
        for_survivors([&](Entrant& entrant) {
            match_batch(entrant);
            entrant.latest = {};
        });
        const double start = policy_.now_seconds();
        const auto elapsed = [&] { return policy_.now_seconds() - start; };
        const double cap = policy_.max_seconds * static_cast<double>(entrants_.size());
        double probing = 0;
        bool probed = false;
        double next_look = 0;
        for (int64_t round = 1;; ++round) {
            sample_round(probed);
            const double before_probes = elapsed();
            probed = with_probes && (round <= 3 || probing < probing_share * before_probes);
            if (probed) {
                probe_round();
                probing += elapsed() - before_probes;
            }
            caps_ = elapsed() / cap;
            if (static_cast<double>(round) >= next_look || caps_ >= 1) {
                if (!any_entrant(wants_more)) {
                    return;
                }
                next_look = static_cast<double>(round) * growth_between_looks;
            }
        }
    }

    Timing summarise(const Entrant& entrant) const {
        const Readings& kept = entrant.kept;
        const Estimate time = estimate_median(kept.samples);
        Timing timing;
        timing.median_ns = time.median;
        timing.ci_low_ns = time.low;
        timing.ci_high_ns = time.high;
        timing.min_ns = *std::min_element(kept.samples.begin(), kept.samples.end());
        timing.samples_ns = kept.samples;
        timing.noisy = !time.confident || time.relative_error() > std::max(policy_.precision, noisy_error);
        if (policy_.probes) {
            timing.compute_probe_ns = estimate_median(kept.compute_probes).median;
            timing.memory_probe_ns = estimate_median(kept.memory_probes).median;
        }
        if (const Entrant* baseline = baseline_of(entrant)) {
            const Estimate ratio = estimate_median(paired_ratios(kept.turns, baseline->kept.turns));
            const bool regression = entrant.gate && entrant.gate->ruling() == Gate::Ruling::regression;
            timing.versus = BaselineRatio{{}, ratio.median, ratio.low, ratio.high, regression};
            set_ratio_of_times(timing.median_ns, median_time(*baseline), *timing.versus);
        }
        return timing;
    }

    std::vector<Entrant> entrants_;
    std::optional<size_t> baseline_;
    const SamplingPolicy& policy_;
    Random random_{0};
    /// The time that the current measurement has taken, in time caps.
    double caps_ = 0;
};

}  // namespace

std::vector<std::optional<Timing>> measure_interleaved(const std::vector<Contender*>& contenders,
                                                       std::optional<size_t> baseline, const SamplingPolicy& policy) {
    return Contest(contenders, baseline, policy).run();
}

}  // namespace aclbench
