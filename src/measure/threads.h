#pragma once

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

}  // namespace aclbench
