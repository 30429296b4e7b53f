#include "session/rooflines.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/text.h"
#include "session/timed_outcomes.h"
#include "worker/timing_protocol.h"

namespace aclbench {
namespace {

constexpr double roofline_noise = 1.1;
constexpr int most_measurements = 3;

Traffic traffic_of(const Problem& problem, double bytes) {
    const double written = static_cast<double>(problem.output().count() * problem.output().item_bytes()) / bytes;
    if (problem.in_place()) {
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
Limit limit_above(double reached, std::pair<Limit, int>& known, CaseRunner& runner, const Case& checked, size_t target,
                  const Wire& request) {
    auto& [limit, measurements] = known;
    try {
        for (; measurements < most_measurements && height_of(limit) < reached; ++measurements) {
            const auto again = runner.executor().ask(target, checked, request).get<Limit>();
            limit = height_of(again) > height_of(limit) ? again : limit;
        }
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        measurements = most_measurements;
        warn_once(fmt::format("no roofline on {}: {}", runner.targets()[target].device_name, error.what()));
    }
    return limit;
}

int threads_of(const CaseRunner& runner, const Case& checked, const Outcome& outcome) {
    return !runner.targets()[outcome.target].capabilities().splits_windows
               ? 1
               : runner.executor().job_without_data(checked, outcome.variant).problem.threads;
}

/// The bytes that every kernel must move. Strides and padding can leave most of an input unread, so an input counts
/// only if it is the only one and there is an operation for each of its elements.
double unavoidable_bytes(const Case& checked) {
    const Problem& problem = checked.problem;
    const TensorDesc& input = problem.tensors.front();
    const bool all_read = problem.tensors.size() == 2 && is_float(input.dtype) && !input.is_view &&
                          !checked.inputs.front().fill && checked.inputs.front().file.empty() &&
                          checked.op->flops(problem) == static_cast<double>(input.count());
    return static_cast<double>(problem.output().count() * problem.output().item_bytes() +
                               (all_read ? input.count() * input.item_bytes() : 0));
}

/// The operations that every kernel must do, or 0 if repeated elements or the user's zeros could spare it any number.
/// Winograd, transforms and running sums save the work that overlapping windows repeat, so this is at most what a
/// matrix product of tensors of these sizes takes.
double unavoidable_flops(const Case& checked) {
    const Problem& problem = checked.problem;
    auto sizes = static_cast<double>(problem.output().count());
    for (size_t index = 0; index < checked.inputs.size(); ++index) {
        const TensorDesc& input = problem.tensors[index];
        if (checked.inputs[index].fill || !checked.inputs[index].file.empty() ||
            (input.is_view && input.overlaps_itself())) {
            return 0;
        }
        sizes *= index < 2 ? static_cast<double>(input.count()) : 1;
    }
    return std::min(checked.op->flops(problem), 2 * std::sqrt(sizes));
}

/// The type whose peak applies: the narrowest operand's. Bytes and blocks may be multiplied as 8-bit integers.
DType arithmetic_type(const Problem& problem) {
    const auto bytes = [](const TensorDesc& input) { return input.item_bytes() / item_length(input.dtype); };
    const DType narrowest =
        std::ranges::min(problem.inputs().first(std::min<size_t>(problem.input_count(), 2)), {}, bytes).dtype;
    return needs_opt_in(narrowest) ? DType::qasymm8 : narrowest;
}

/// How far a kernel's arithmetic may outrun the harness's loops. Matrix units take narrow types, or declare a liberty.
double arithmetic_margin(const Problem& problem, const Liberties& liberties) {
    const bool narrow = item_size(arithmetic_type(problem)) < 4 || liberties.input_rounding != DType::f32 ||
                        item_size(liberties.accumulator) < 4 || liberties.error_factor > 1;
    return narrow ? 128 : 16;
}

#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
constexpr bool host_loops_are_fast = true;
#else
constexpr bool host_loops_are_fast = false;
#endif

}  // namespace

std::optional<std::string> Rooflines::find_impossible_time(CaseRunner& runner, const Case& checked,
                                                           const Outcome& outcome) {
    const Problem& problem = checked.problem;
    if (problem.in_place() || !outcome.time) {  // In place, a function that changes no value needs no work at all.
        return std::nullopt;
    }
    const Target& target = runner.targets()[outcome.target];
    const DeviceAddress device = target.address();
    const int threads = threads_of(runner, checked, outcome);
    // A library may use every core, whatever it was told.
    const double cores = !target.capabilities().splits_windows
                             ? 1
                             : std::max(1.0, static_cast<double>(target.device.compute_units) / threads);
    const double call_ns = outcome.time->median_ns;

    // The limit, if `rate` lies above it even after it has been measured anew, at other moments. Otherwise 0.
    const auto limit_below = [&](double rate, auto& known, const Wire& request) {
        double limit = height_of(limit_above(rate, known, runner, checked, outcome.target, request));
        for (int repeat = 0; repeat < 3 && limit > 0 && limit < rate; ++repeat) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            known.second = most_measurements - 1;
            limit = height_of(limit_above(rate, known, runner, checked, outcome.target, request));
        }
        return limit < rate ? limit : 0;
    };

    // Warm streams are the limit in any cache state. A small one is slowed by its launch and a large one by memory, so
    // the kernel must beat both a stream of middling size and one of its own.
    constexpr double memory_margin = 8;
    const double bytes = unavoidable_bytes(checked);
    const auto stream_below = [&](double size) {
        const StreamQuery query = StreamQuery::like(size, Traffic::write, threads, CacheState::warm, target.device);
        return limit_below(bytes / call_ns / memory_margin / cores, streams_[{device, query}],
                           timing_request(TimingStep::streams, query));
    };
    if (const double middling = stream_below(1 << 20), own = middling > 0 ? stream_below(bytes) : 0; own > 0) {
        return fmt::format("a call must move at least {}, which would be {:.0f} GB/s, and the roofline is {:.0f} GB/s",
                           format_bytes(bytes), bytes / call_ns, std::max(middling, own));
    }

    const double gflops = unavoidable_flops(checked) / call_ns;
    if (gflops > 0 && (target.capabilities().compiles || host_loops_are_fast)) {
        const double peak = limit_below(gflops / arithmetic_margin(problem, outcome.verdict.liberties) / cores,
                                        peaks_[{device, arithmetic_type(problem), threads}],
                                        timing_request(TimingStep::peak, arithmetic_type(problem), threads));
        if (peak > 0) {
            return fmt::format("they would take at least {:.0f} GFLOP/s, and the roofline is {:.0f} GFLOP/s", gflops,
                               peak);
        }
    }
    return std::nullopt;
}

void Rooflines::complete(CaseRunner& runner, const Case& checked, Outcome& outcome, CacheState cache) {
    const Target& target = runner.targets()[outcome.target];
    const DeviceAddress device = target.address();
    const int threads = threads_of(runner, checked, outcome);
    const double bytes = checked.problem.bytes();
    Timing& time = *outcome.time;

    const StreamQuery query =
        StreamQuery::like(bytes, traffic_of(checked.problem, bytes), threads, cache, target.device);
    const StreamRates rates = limit_above(time.gbps, streams_[{device, query}], runner, checked, outcome.target,
                                          timing_request(TimingStep::streams, query));
    time.peak_gbps = rates.best_gbps;
    time.memcpy_gbps = rates.memcpy_gbps;
    if (cache == CacheState::cold && rates.best_gbps > 0 && time.gbps > roofline_noise * rates.best_gbps) {
        warn_once(fmt::format(
            "{} on {} beats the memory roofline from a cold cache, so some of its data may have stayed warm",
            target.name, target.device_name));
    }
    if (time.gflops > 0) {
        const DType dtype = arithmetic_type(checked.problem);
        time.peak_gflops = limit_above(time.gflops, peaks_[{device, dtype, threads}], runner, checked, outcome.target,
                                       timing_request(TimingStep::peak, dtype, threads));
    }
    if (time.peak_gbps > 0 && (time.gflops == 0 || time.peak_gflops > 0)) {
        time.roofline = std::max(time.gbps / time.peak_gbps, time.gflops > 0 ? time.gflops / time.peak_gflops : 0);
    }
}

}  // namespace aclbench
