#pragma once

#include "device/opencl/module/api.h"

namespace aclbench {

/// Keeps a queue busy with one work-item that only counts, so that the host can enqueue more work in the meantime.
/// Unlike a user event, it ends by itself, and so cannot block a call that waits for the queue.
class QueueDelay {
public:
    QueueDelay(const cl::Context& context, cl::CommandQueue queue);

    /// Does nothing if the driver could not build or time the kernel.
    void start(double ns);
    /// How long the last delay lasted, or 0 if that is unknown. The queue must have finished.
    double take_ns();

private:
    void count(double steps);

    cl::CommandQueue queue_;
    cl::Buffer result_;
    cl::Kernel kernel_;
    cl::Event event_;
    double steps_ = 0;
    /// The time of one step, or 0 if it is unknown. Each delay measures it again, because the device's clock rate
    /// changes.
    double step_ns_ = 0;
};

}  // namespace aclbench
