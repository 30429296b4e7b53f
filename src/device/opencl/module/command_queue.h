#pragma once

#include <functional>
#include <optional>

#include "device/opencl/event_clock.h"
#include "device/opencl/module/api.h"
#include "device/opencl/module/queue_delay.h"
#include "op/device.h"

namespace aclbench {

/// A device's context and its one in-order queue.
class CommandQueue {
public:
    explicit CommandQueue(const cl::Device& device);

    const cl::Device& device() const { return device_; }
    const cl::Context& context() const { return context_; }
    const cl::CommandQueue& handle() const { return queue_; }
    /// For code that enqueues on its own. Its work is then timed between markers.
    cl_command_queue share() const;

    /// `ends_call` marks the last launch of one call of an operator. Throws LateRefusal if the device has no room.
    void launch(const cl::Kernel& kernel, const cl::NDRange& global, const cl::NDRange& local, std::string_view name,
                bool ends_call);
    void write(const cl::Buffer& buffer, int64_t offset, int64_t bytes, const void* from);
    void read(const cl::Buffer& buffer, int64_t offset, int64_t bytes, void* to);
    void finish();
    /// See Device::time. The device first waits for about `delay_ns`, which are not counted.
    double time(const std::function<void()>& work, double delay_ns = 0);
    /// See Device::time_calls. A GPU may finish a call sooner than the host can enqueue the next. So it is held back
    /// until the host is far enough ahead.
    double time_held_calls(const std::function<void()>& call, int64_t calls, CallTraits& traits);

private:
    void check_command(cl_int code, std::string_view action);
    void end_if_device_is_lost(cl_int code, std::string_view action);
    cl::Event enqueue_marker();
    cl::Event enqueue_small_copy();
    void calibrate();

    cl::Device device_;
    cl::Context context_;
    cl::CommandQueue queue_;
    mutable bool shared_ = false;

    bool timing_ = false;
    int64_t timed_launches_ = 0;
    int64_t timed_calls_ = 0;
    cl::Event first_event_;
    cl::Event last_event_;
    EventClock clock_;
    /// Null until the clock is calibrated.
    cl::Buffer copied_;
    std::optional<QueueDelay> delay_;
};

}  // namespace aclbench
