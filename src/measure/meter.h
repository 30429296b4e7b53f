#pragma once

#include <memory>
#include <span>
#include <vector>

#include "measure/sampling.h"
#include "measure/workloads.h"

namespace aclbench {

/// What is timed.
struct TimedCall {
    Work launch;
    /// If set, it comes before each call, untimed.
    Work restore;
    /// Its buffers, where they are host memory.
    std::vector<std::span<const std::byte>> host_memory;
    int threads = 1;
    CacheState cache = CacheState::warm;
    mutable CallTraits traits = {};
};

/// A stream of memory like some case's.
struct StreamQuery {
    /// Read and written together.
    int64_t bytes = 0;
    Traffic traffic = Traffic::copy;
    int threads = 1;
    CacheState cache = CacheState::warm;

    /// Rounds the size, so that similar cases share one measurement.
    static StreamQuery like(double bytes, Traffic traffic, int threads, CacheState cache, const DeviceInfo& device);
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 of an ordering for a pointer.
    auto operator<=>(const StreamQuery&) const = default;
};

struct StreamRates {
    double best_gbps = 0;
    /// 0 except on the host.
    double memcpy_gbps = 0;
};

/// Takes measurements on one device, in the process that runs its kernels.
class Meter {
public:
    /// Both must outlive it. Nothing is built or allocated until it is needed.
    Meter(Device& device, Scheduler& scheduler) : device_(device), scheduler_(scheduler) {}

    /// Builds and allocates what sampling the call needs, so that no sample waits for it.
    void make_ready(const TimedCall& call);
    /// Nanoseconds for each call. Under a cold cache or with `restore`, `calls` must be 1.
    double sample(const TimedCall& call, int64_t calls, bool lead_in);
    /// The same work in every run, for a given device and thread count.
    ProbeTimes probe(int threads);

    /// The best that any of the harness's loops reached in any sample.
    double peak_gflops(DType dtype, int threads);
    StreamRates stream_rates(const StreamQuery& query);

    /// Saves the buffer's contents on the device, and returns the work that puts them back.
    Work snapshot(Buffer& buffer, int64_t bytes);

    /// Nanoseconds for all the calls together.
    double time_calls(const TimedCall& call, int64_t calls);
    /// Whether work is only enqueued when the function that starts it returns.
    bool queues_work() const;
    Workloads& workloads();

private:
    std::unique_ptr<Buffer> filled_buffer(int64_t bytes);
    /// Several times larger than the caches.
    Buffer& ballast();
    void empty_caches(const TimedCall& call);
    double quickest_call_ns(const TimedCall& call);

    Device& device_;
    Scheduler& scheduler_;
    std::unique_ptr<Workloads> workloads_;
    std::unique_ptr<Buffer> ballast_;
    int64_t probe_offset_ = 0;
};

}  // namespace aclbench
