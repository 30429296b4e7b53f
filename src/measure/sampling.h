#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "measure/statistics.h"
#include "measure/timing.h"

namespace aclbench {

struct SampleRequest {
    /// Timed as one span, which is a sample.
    int64_t calls = 1;
    int samples = 1;
    /// One untimed call comes first, to bring back the caches and threads that other work displaced.
    bool lead_in = false;
    /// Another process is sampled next, so no thread of this one may be left spinning.
    bool hands_over = false;
};

/// See Timing::compute_probe_ns.
struct ProbeTimes {
    double compute_ns = 0;
    double memory_ns = 0;
};

/// One kernel to be timed. An answer of false or nothing means that it has failed, and it is not asked again.
class Contender {
public:
    virtual ~Contender() = default;

    /// Starts a measurement, in new buffers: it must not inherit the last one's luck with physical pages.
    virtual bool stage() = 0;
    /// For each sample, the nanoseconds of one call.
    virtual std::vector<double> sample(const SampleRequest& request) = 0;
    virtual std::optional<ProbeTimes> probe() = 0;
    /// Hands over without a sample.
    virtual void rest() = 0;
    /// Ends a measurement: whether the timed runs did nothing wrong.
    virtual bool verify() = 0;
    /// The next measurement is to have a new process too, where that could change the result.
    virtual void restart() = 0;
    /// False if something must be restored between calls, so that a sample is one call.
    virtual bool can_batch() const = 0;
};

struct SamplingPolicy {
    /// Sampling stops once every median is known this well...
    double precision = 0.01;
    /// ...or has taken this long for each contender.
    double max_seconds = 0.3;
    /// With a baseline: the slowdown that is a regression.
    std::optional<double> threshold;
    /// How many comparisons the whole run makes. They share one chance of a false alarm.
    int64_t comparisons = 1;
    /// Whether the calibration probes are sampled too.
    bool probes = true;
    /// Only tests replace it.
    std::function<double()> now_seconds = [] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    };
};

/// Warms the contenders up and samples them in turn. Gives each its samples, statistics and probes, or nothing if it
/// failed, and all but the baseline their ratio to it, whose name is left to the caller. With a threshold, measurements
/// are repeated until the Gate has ruled on each ratio.
std::vector<std::optional<Timing>> measure_interleaved(const std::vector<Contender*>& contenders,
                                                       std::optional<size_t> baseline, const SamplingPolicy& policy);

}  // namespace aclbench
