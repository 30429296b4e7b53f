#pragma once

#include <cstdint>
#include <functional>

namespace aclbench {

/// The processors that this process may run on.
int available_cores();

/// Calls `body(begin, end)` on disjoint ranges that cover [0, count), on several threads if `count * steps_per_item`
/// repays starting them. For the harness's own work: kernels go through the CPU scheduler.
void parallel_ranges(int64_t count, int64_t steps_per_item, const std::function<void(int64_t, int64_t)>& body);

}  // namespace aclbench
