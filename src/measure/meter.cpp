#include "measure/meter.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "measure/benchmark_driver.h"
#include "measure/host_loops.h"
#include "measure/threads.h"

namespace aclbench {
namespace {

constexpr int64_t mebibyte = int64_t{1} << 20;

int64_t affordable_bytes(int64_t wanted, const DeviceInfo& device) {
    // A buffer's guard bands count towards the largest allocation.
    constexpr int64_t room_for_bands = 64 << 10;
    const int64_t bytes = std::min({wanted, device.memory_bytes / 8, device.max_buffer_bytes - room_for_bands});
    const int64_t unit = bytes >= mebibyte ? mebibyte : room_for_bands;
    return bytes / unit * unit;
}

/// Caches do not simply evict the oldest line, hence the multiple. GPUs report only their innermost cache, or none.
int64_t ballast_bytes(const DeviceInfo& device) {
    const int64_t least = (device.kind == DeviceInfo::Kind::cpu ? 32 : 256) * mebibyte;
    return affordable_bytes(std::max(3 * device.cache_bytes, least), device);
}

}  // namespace

StreamQuery StreamQuery::like(double bytes, Traffic traffic, int threads, CacheState cache, const DeviceInfo& device) {
    constexpr double sizes_per_doubling = 4;
    const double steps = std::log2(std::max(bytes, 1.0)) * sizes_per_doubling;
    // From a cold start the rate only grows with the size, so a smaller stream would be no limit.
    const double rounded =
        std::exp2((cache == CacheState::cold ? std::ceil(steps) : std::round(steps)) / sizes_per_doubling);
    // Far beyond the caches, the rate no longer depends on the size.
    const int64_t largest = affordable_bytes(3 * ballast_bytes(device), device);
    return {round_up(std::llround(std::min(rounded, static_cast<double>(largest))), 2 * stream_unit), traffic, threads,
            cache};
}

bool Meter::queues_work() const {
    return device_.info().capabilities.queues_work;
}

Workloads& Meter::workloads() {
    if (!workloads_) {
        workloads_ =
            device_.info().capabilities.compiles ? make_device_workloads(device_) : make_host_workloads(scheduler_);
    }
    return *workloads_;
}

std::unique_ptr<Buffer> Meter::filled_buffer(int64_t bytes) {
    std::unique_ptr<Buffer> buffer = device_.allocate({bytes, stream_unit});
    workloads().fill(*buffer, bytes)();
    device_.finish();
    return buffer;
}

Buffer& Meter::ballast() {
    if (!ballast_) {
        ballast_ = filled_buffer(ballast_bytes(device_.info()));
    }
    return *ballast_;
}

/// Flushing by address is exact, but cannot reach a GPU's cache or what a library keeps for itself. The sweep only
/// reads, so that it leaves no dirty lines for the kernel to write back.
void Meter::empty_caches(const TimedCall& call) {
    device_.finish();
    device_.release_persisting_lines();
    const int64_t swept = ballast_bytes(device_.info());
    for (const std::span<const std::byte> memory : call.host_memory) {
        if (std::ssize(memory) <= device_.info().cache_bytes) {
            flush_cache_lines(memory.data(), std::ssize(memory));
        }
    }
    workloads().sweep(ballast(), swept, call.threads)();
}

double Meter::time_calls(const TimedCall& call, int64_t calls) {
    if (call.restore) {
        call.restore();
    }
    if (call.cache == CacheState::cold) {
        empty_caches(call);
    }
    return device_.time_calls(call.launch, calls, call.traits);
}

void Meter::make_ready(const TimedCall& call) {
    if (call.cache == CacheState::cold) {
        empty_caches(call);
    }
    if (call.restore) {
        call.restore();
    }
    device_.finish();
}

double Meter::sample(const TimedCall& call, int64_t calls, bool lead_in) {
    return benchmark_batch(calls, [&] {
        if (lead_in && call.cache == CacheState::warm) {
            time_calls(call, 1);
        }
        return time_calls(call, calls);
    });
}

ProbeTimes Meter::probe(int threads) {
    await_idle_threads();
    const DeviceInfo& info = device_.info();
    const int64_t lanes = queues_work() ? info.compute_units : threads;
    // Each probe reads the next slice of the ballast: it comes from memory, yet displaces little of the case's data.
    const int64_t slice = std::min(std::max(mebibyte, lanes * mebibyte / 4), ballast_bytes(info) / 4);
    probe_offset_ = probe_offset_ + 2 * slice <= ballast_bytes(info) ? probe_offset_ + slice : 0;
    const Work memory = workloads().streams(Traffic::read, ballast(), ballast(), probe_offset_, slice, threads).front();
    const Work compute = workloads().arithmetic(DType::f32, 1, threads).front().work;
    device_.time(compute);  // Wakes the threads and the vector units.
    const ProbeTimes times{device_.time(compute), device_.time(memory)};
    await_idle_threads();
    return times;
}

/// Noise only ever slows a sample down, so the quickest of several short ones is the nearest to the limit.
double Meter::quickest_call_ns(const TimedCall& call) {
    constexpr double batch_ns = 200e3;
    constexpr double budget_ns = 6e6;
    const bool warm = call.cache == CacheState::warm;
    if (warm) {
        time_calls(call, 1);
    }
    double quickest = INFINITY;
    double spent = 0;
    int64_t calls = 1;
    for (int taken = 0; taken < 4 || (warm && spent < budget_ns && taken < 40); ++taken) {
        const double time = std::max(time_calls(call, calls), 1.0);
        spent += time;
        quickest = std::min(quickest, time / static_cast<double>(calls));
        calls = warm ? std::min<int64_t>(8 * calls, std::llround(std::ceil(batch_ns / quickest))) : 1;
    }
    return quickest;
}

double Meter::peak_gflops(DType dtype, int threads) {
    await_idle_threads();
    constexpr int64_t rounds = 8;
    constexpr int passes = 6;  // A neighbour on the same physical core can hold one back for milliseconds.
    const std::vector<Arithmetic> ways = workloads().arithmetic(dtype, rounds, threads);
    double best = 0;
    for (int pass = 0; pass < passes; ++pass) {
        for (const Arithmetic& way : ways) {
            best = std::max(best, way.operations / quickest_call_ns({way.work, {}, {}, threads}));
        }
    }
    return best;
}

StreamRates Meter::stream_rates(const StreamQuery& query) {
    await_idle_threads();
    const int64_t half = query.bytes / 2;
    const int64_t read_bytes = query.traffic == Traffic::copy || query.traffic == Traffic::update ? half : query.bytes;
    const std::unique_ptr<Buffer> from = filled_buffer(read_bytes);
    const std::unique_ptr<Buffer> to = filled_buffer(half);
    TimedCall call{{}, {}, {}, query.threads, query.cache};
    if (from->host_address() != nullptr) {
        call.host_memory = {{from->host_address(), static_cast<size_t>(read_bytes)},
                            {to->host_address(), static_cast<size_t>(half)}};
    }
    const auto rate = [&](const Work& way) {
        call.launch = way;
        return static_cast<double>(query.bytes) / quickest_call_ns(call);
    };

    const bool on_host = !queues_work();
    StreamRates rates;
    std::vector<int> thread_counts{query.threads};
    if (on_host && query.threads > 1 && query.bytes <= 4 * mebibyte) {  // Waking threads may cost more than it gains.
        thread_counts.push_back(1);
    }
    for (const int threads : thread_counts) {
        std::vector<Work> ways = workloads().streams(Traffic::copy, *from, *to, 0, half, threads);
        const auto add = [&](Traffic traffic, int64_t bytes) {
            const std::vector<Work> more = workloads().streams(traffic, *from, *to, 0, bytes, threads);
            ways.insert(ways.end(), more.begin(), more.end());
        };
        if (query.traffic != Traffic::copy) {
            add(query.traffic, query.traffic == Traffic::update ? half : query.bytes);
        }
        for (const Work& way : ways) {
            const double gbps = rate(way);
            rates.best_gbps = std::max(rates.best_gbps, gbps);
            rates.memcpy_gbps = std::max(rates.memcpy_gbps, on_host && &way == ways.data() ? gbps : 0);
        }
    }
    return rates;
}

Work Meter::snapshot(Buffer& buffer, int64_t bytes) {
    const std::shared_ptr<Buffer> saved = device_.allocate({bytes, stream_unit});
    workloads().copy(buffer, *saved, bytes)();
    device_.finish();
    return [saved, put_back = workloads().copy(*saved, buffer, bytes)] { put_back(); };
}

}  // namespace aclbench
