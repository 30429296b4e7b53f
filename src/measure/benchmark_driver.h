#pragma once

#include <cstdint>
#include <functional>

namespace aclbench {

/// One run of Google Benchmark under manual time. `timed_batch` makes `calls` calls and returns the nanoseconds that
/// they took together; the result is for one call. Its exceptions pass through.
double benchmark_batch(int64_t calls, const std::function<double()>& timed_batch);

}  // namespace aclbench
