#include "run/rooflines.h"

#include "run/timed_outcomes.h"
#include "run/timing.h"

namespace aclbench {
namespace {

constexpr double roofline_noise = 1.1;

Traffic traffic_of(const Problem& problem, double bytes) {
    const double written = static_cast<double>(problem.output().count() * problem.output().item_bytes()) / bytes;
    if (problem.in_place) {
        return Traffic::update;
    }
    return written < 0.45 ? Traffic::read : written > 0.55 ? Traffic::write : Traffic::copy;
}

double height_of(double gflops) {
    return gflops;
}

double height_of(const StreamRates& rates) {
    return rates.best_gbps;
}

/// Noise can only lower a limit, so one below `reached` is measured again, a few times in a run. Zeros if the device
/// cannot run the harness's kernels: the case's own time still stands.
template <class Limit>
Limit limit_above(double reached, std::pair<Limit, int>& known, Lane& lane, const Case& checked, size_t target,
                  const Wire& request) {
    constexpr int most_measurements = 3;
    auto& [limit, measurements] = known;
    try {
        for (; measurements < most_measurements && height_of(limit) < reached; ++measurements) {
            const auto again = lane.ask(target, checked, request).get<Limit>();
            limit = height_of(again) > height_of(limit) ? again : limit;
        }
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        measurements = most_measurements;
        warn_once(fmt::format("no roofline on {}: {}", lane.targets()[target].device_name, error.what()));
    }
    return limit;
}

}  // namespace

void Rooflines::complete(Lane& lane, const Case& checked, Outcome& outcome) {
    const Target& target = lane.targets()[outcome.target];
    const DeviceKey device = target.uses_opencl ? target.device_index : -1;
    const int threads = target.uses_opencl ? 1 : checked.threads > 0 ? checked.threads : threads_;
    const double bytes = checked.op->bytes(checked.problem);
    Timing& time = *outcome.time;

    const StreamQuery query =
        StreamQuery::like(bytes, traffic_of(checked.problem, bytes), threads, cache_, target.device);
    const StreamRates rates = limit_above(time.gbps, streams_[{device, query}], lane, checked, outcome.target,
                                          timing_request(TimingStep::streams, query));
    time.peak_gbps = rates.best_gbps;
    time.memcpy_gbps = rates.memcpy_gbps;
    if (cache_ == CacheState::cold && rates.best_gbps > 0 && time.gbps > roofline_noise * rates.best_gbps) {
        warn_once(fmt::format(
            "{} on {} beats the memory roofline from a cold cache, so some of its data may have stayed warm",
            target.name, target.device_name));
    }
    if (time.gflops > 0) {
        const DType dtype = checked.problem.dtype();
        time.peak_gflops = limit_above(time.gflops, peaks_[{device, dtype, threads}], lane, checked, outcome.target,
                                       timing_request(TimingStep::peak, dtype, threads));
    }
    if (time.peak_gbps > 0 && (time.gflops == 0 || time.peak_gflops > 0)) {
        time.roofline = std::max(time.gbps / time.peak_gbps, time.gflops > 0 ? time.gflops / time.peak_gflops : 0);
    }
}

}  // namespace aclbench
