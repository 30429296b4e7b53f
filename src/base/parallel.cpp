#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <future>
#include <utility>
#include <vector>

#include "base/system_limits.h"

namespace aclbench {
namespace {

/// A range that runs beside others gets a share of the cores, so that a call within it starts no more threads than
/// that. It is 0 outside any range.
thread_local int64_t own_cores = 0;

}  // namespace

int available_cores() {
    cpu_set_t allowed;
    static const int quota = cgroup_processor_quota().value_or(CPU_SETSIZE);
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::min(quota, CPU_COUNT(&allowed)) : 1;
}

void parallel_ranges(int64_t count, int64_t steps_per_item, const std::function<void(int64_t, int64_t)>& body) {
    constexpr double steps_per_thread = 1 << 19;
    const double worthwhile = static_cast<double>(count) * static_cast<double>(steps_per_item) / steps_per_thread;
    if (worthwhile < 2) {
        body(0, count);
        return;
    }
    const int64_t cores = own_cores > 0 ? own_cores : available_cores();
    const auto threads = std::min(count, static_cast<int64_t>(std::min(worthwhile, static_cast<double>(cores))));
    const auto run_range = [&](int64_t thread) {
        struct Restore {
            int64_t earlier;
            ~Restore() { own_cores = earlier; }
        };
        const Restore restore{std::exchange(own_cores, cores / threads)};
        body(count * thread / threads, count * (thread + 1) / threads);
    };
    std::vector<std::future<void>> others;
    for (int64_t thread = 1; thread < threads; ++thread) {
        others.push_back(std::async(std::launch::async, run_range, thread));
    }
    run_range(0);
    for (auto& other : others) {
        other.get();
    }
}

}  // namespace aclbench
