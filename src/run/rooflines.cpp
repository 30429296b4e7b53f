#include "run/rooflines.h"

#include "run/timed_outcomes.h"
#include "run/timing.h"

namespace aclbench {
namespace {

Traffic traffic_of(const Problem& problem, double bytes) {
    const double written = static_cast<double>(problem.output().count() * problem.output().item_bytes()) / bytes;
    if (problem.in_place) {
        return Traffic::update;
    }
    return written < 0.45 ? Traffic::read : written > 0.55 ? Traffic::write : Traffic::copy;
}

/// Zeros if the device cannot run the harness's kernels: the case's own time still stands.
template <class Limit, class Key>
Limit measured_once(std::map<Key, Limit>& known, const Key& key, Lane& lane, const Case& checked, size_t target,
                    const Wire& request) {
    const auto [entry, is_new] = known.try_emplace(key);
    try {
        if (is_new) {
            lane.ask(target, checked, request).get(entry->second);
        }
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        warn_once(fmt::format("no roofline on {}: {}", lane.targets()[target].device_name, error.what()));
    }
    return entry->second;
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
    const StreamRates rates = measured_once(streams_, {device, query}, lane, checked, outcome.target,
                                            timing_request(TimingStep::streams, query));
    time.peak_gbps = rates.best_gbps;
    time.memcpy_gbps = rates.memcpy_gbps;
    if (time.gflops > 0) {
        const DType dtype = checked.problem.dtype();
        time.peak_gflops = measured_once(peaks_, {device, dtype, threads}, lane, checked, outcome.target,
                                         timing_request(TimingStep::peak, dtype, threads));
    }
    if (time.peak_gbps > 0 && (time.gflops == 0 || time.peak_gflops > 0)) {
        time.roofline = std::max(time.gbps / time.peak_gbps, time.gflops > 0 ? time.gflops / time.peak_gflops : 0);
    }
}

}  // namespace aclbench
