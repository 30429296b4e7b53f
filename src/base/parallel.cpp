#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <future>
#include <vector>

namespace aclbench {

int available_cores() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void parallel_ranges(int64_t count, int64_t steps_per_item, const std::function<void(int64_t, int64_t)>& body) {
    constexpr double steps_per_thread = 1 << 19;
    const double worthwhile = static_cast<double>(count) * static_cast<double>(steps_per_item) / steps_per_thread;
    if (worthwhile < 2) {
        body(0, count);
        return;
    }
    const auto threads = std::min(count, static_cast<int64_t>(std::min<double>(worthwhile, available_cores())));
    std::vector<std::future<void>> others;
    for (int64_t thread = 1; thread < threads; ++thread) {
        others.push_back(
            std::async(std::launch::async, std::cref(body), count * thread / threads, count * (thread + 1) / threads));
    }
    body(0, count / threads);
    for (auto& other : others) {
        other.get();
    }
}

}  // namespace aclbench
