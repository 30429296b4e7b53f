#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace aclbench {

/// Waits until this process's other threads sleep. Libraries' pools spin for milliseconds after their last job, and
/// would slow down whatever is timed next. A pool that never sleeps is waited for only a few times, and then
/// gives false.
bool await_idle_threads();

/// The processor that this thread is on, or -1.
int current_processor();

/// Moves this thread there without pinning it. Processors differ, in their design or in what shares their core, so
/// kernels that are compared must take their turns on the same one.
void move_to_processor(int processor);

/// Runs `action`, and adds to `threads` those that it started, oldest first.
void note_new_threads(std::vector<int>& threads, const std::function<void()>& action);

/// Pins `threads` to this process's processors in turn, if the pool of `pool_size` among them is enough to fill them
/// all. Left to itself, the scheduler can keep such a pool on one processor, and not the same one in a rival's process.
void spread_over_processors(const std::vector<int>& threads, int64_t pool_size);

}  // namespace aclbench
