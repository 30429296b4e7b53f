#include "device/cuda/stream_clock.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/arithmetic.h"

namespace aclbench::cuda {
namespace {

/// Longer than the host takes to enqueue a call, even through many layers of Python.
constexpr std::chrono::milliseconds gate_patience{40};
constexpr int stalls_allowed = 3;
/// Joining idle streams takes about a third of this. Joining a stream that has any kernel to run takes longer.
constexpr double longest_join_ns = 4e3;
/// No launch is this quick. Calls that launch nothing must take some time, or their batches would grow without end.
constexpr double shortest_call_ns = 100;

double ns_between(Handle first, Handle last) {
    float milliseconds = 0;
    check(driver().elapsed_ms(&milliseconds, first, last), "reading the device's clock");
    return 1e6 * milliseconds;
}

bool has_context_events() {
    return driver().record_context_event.exists() && driver().make_context_wait.exists();
}

}  // namespace

void StreamClock::Gate::close(Handle stream) {
    {
        const std::lock_guard lock(mutex_);
        is_open_ = false;
    }
    check(driver().launch_host_function(
              stream, [](void* gate) { static_cast<Gate*>(gate)->wait(); }, this),
          "holding the stream");
}

void StreamClock::Gate::note_call() {
    const std::lock_guard lock(mutex_);
    ++calls_;
}

bool StreamClock::Gate::open() {
    const std::lock_guard lock(mutex_);
    opened_.notify_all();
    return std::exchange(is_open_, true);
}

void StreamClock::Gate::wait() {
    std::unique_lock lock(mutex_);
    for (int64_t seen = -1; !is_open_ && std::exchange(seen, calls_) != calls_;) {
        opened_.wait_for(lock, gate_patience, [this] { return is_open_; });
    }
    is_open_ = true;
}

StreamClock::StreamClock(const Context& context) : context_(context) {
    for (Handle* event : {&start_, &own_end_, &joined_, &end_}) {
        check(driver().create_event(event, 0), "creating an event");
    }
}

void StreamClock::expect_other_streams() {
    if (!std::exchange(has_other_streams_, true)) {
        empty_span_ns_ = -1;
    }
}

void StreamClock::record(Handle event) const {
    check(driver().record_event(event, context_.stream), "recording an event");
}

/// What follows on the harness's stream starts only after all that has been enqueued on any.
void StreamClock::join_streams() const {
    if (!has_context_events()) {
        return Context::finish();
    }
    check(driver().record_context_event(context_.handle, joined_), "recording an event for all streams");
    check(driver().make_stream_wait(context_.stream, joined_, 0), "joining the streams");
}

double StreamClock::time_span(const std::function<void()>& call, int64_t calls, bool holds, CallTraits& traits) {
    const auto make_all_wait = [&](Handle event) {
        if (has_other_streams_ && has_context_events()) {
            check(driver().make_context_wait(context_.handle, event), "holding all streams");
        }
    };
    Context::finish();
    try {
        if (holds) {
            gate_.close(context_.stream);
        }
        record(start_);
        make_all_wait(start_);
        for (int64_t made = 0; made < calls; ++made) {
            // Without this, calls on different streams would overlap, and each would seem quicker than it is.
            if (made > 0 && traits.leaves_work_behind) {
                join_streams();
                make_all_wait(joined_);
            }
            call();
            gate_.note_call();
        }
        record(own_end_);
        if (has_other_streams_) {
            join_streams();
            record(end_);
        }
    } catch (...) {
        gate_.open();
        throw;
    }
    if (const bool stalled = gate_.open(); holds) {
        traits.stalls = stalled ? traits.stalls + 1 : 0;
        if (stalled && (calls > 1 || traits.stalls >= stalls_allowed)) {
            traits.held_calls = calls / 2;
        }
    }
    Context::finish();
    if (has_other_streams_ && ns_between(own_end_, end_) > longest_join_ns) {
        traits.leaves_work_behind = true;
    }
    return ns_between(start_, has_other_streams_ ? end_ : own_end_);
}

double StreamClock::empty_span_ns() {
    if (empty_span_ns_ < 0) {
        std::array<double, 5> spans{};
        std::ranges::generate(spans, [this] {
            CallTraits traits;
            return time_span([] {}, 1, true, traits);
        });
        empty_span_ns_ = std::ranges::min(spans);
    }
    return empty_span_ns_;
}

double StreamClock::time_calls(const std::function<void()>& call, int64_t calls, CallTraits& traits) {
    double total = 0;
    while (calls > 0) {
        // An old driver can hold only one stream, and work on the others would run before the clock had started.
        const bool holds = traits.held_calls > 0 && (!has_other_streams_ || has_context_events());
        const int64_t in_span = holds ? ceil_div(calls, ceil_div(calls, traits.held_calls)) : calls;
        const double overhead = holds ? empty_span_ns() : 0;
        total += std::max(time_span(call, in_span, holds, traits) - overhead,
                          shortest_call_ns * static_cast<double>(in_span));
        calls -= in_span;
    }
    return total;
}

}  // namespace aclbench::cuda
