#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "device/cuda/driver.h"
#include "op/device.h"

namespace aclbench::cuda {

/// Times calls with events. The device is held back until the calls have been enqueued, so that it never waits for the
/// host between them. A span starts and ends for all streams together.
class StreamClock {
public:
    explicit StreamClock(const Context& context);

    /// See Device::time_calls.
    double time_calls(const std::function<void()>& call, int64_t calls, CallTraits& traits);
    /// Code other than the harness's will enqueue work, perhaps on streams of its own.
    void expect_other_streams();

private:
    /// Blocks a stream. It opens by itself if a call does not return, as one cannot that waits for the device or that
    /// finds the driver's queue full.
    class Gate {
    public:
        void close(Handle stream);
        void note_call();
        /// Returns whether it had opened by itself.
        bool open();

    private:
        void wait();

        std::mutex mutex_;
        std::condition_variable opened_;
        bool is_open_ = true;
        int64_t calls_ = 0;
    };

    double time_span(const std::function<void()>& call, int64_t calls, bool holds, CallTraits& traits);
    double empty_span_ns();
    void record(Handle event) const;
    void join_streams() const;

    const Context& context_;
    bool has_other_streams_ = false;
    /// What the events themselves take. Negative until it has been measured.
    double empty_span_ns_ = -1;
    Gate gate_;
    Handle start_ = nullptr;
    Handle own_end_ = nullptr;
    Handle joined_ = nullptr;
    Handle end_ = nullptr;
};

}  // namespace aclbench::cuda
