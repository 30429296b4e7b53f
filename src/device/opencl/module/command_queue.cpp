#include "device/opencl/module/command_queue.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/arithmetic.h"
#include "base/status.h"
#include "op/kernel.h"

namespace aclbench {
namespace {

/// 0 if the driver does not say.
cl_ulong end_of(const cl::Event& event) {
    cl_ulong end = 0;
    event.getProfilingInfo(CL_PROFILING_COMMAND_END, &end);
    return end;
}

double ns_between(cl_ulong start, cl_ulong end) {
    return static_cast<double>(static_cast<int64_t>(end - start));
}

double ns_since(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

CommandQueue::CommandQueue(const cl::Device& device) : device_(device) {
    cl_int code = CL_SUCCESS;
    context_ = cl::Context(device, nullptr, nullptr, nullptr, &code);
    require(code == CL_SUCCESS, "the driver cannot create a context: {}", opencl_error_name(code));
    queue_ = cl::CommandQueue(context_, device, CL_QUEUE_PROFILING_ENABLE, &code);
    require(code == CL_SUCCESS, "the driver cannot create a queue: {}", opencl_error_name(code));
}

cl_command_queue CommandQueue::share() const {
    shared_ = true;
    return queue_();
}

/// A wild access on a GPU ruins the context, and every later case would fail with it. That is the GPU's segmentation
/// fault, so it ends the process, and the next case gets a new one.
void CommandQueue::end_if_device_is_lost(cl_int code, std::string_view action) {
    const cl_int word = 0;
    const cl::Buffer scratch(context_, CL_MEM_READ_WRITE, sizeof word);
    if (queue_.enqueueWriteBuffer(scratch, CL_TRUE, 0, sizeof word, &word) != CL_SUCCESS ||
        queue_.finish() != CL_SUCCESS) {
        fmt::print(stderr, "the device was lost, as after a kernel's access outside its memory: {} failed with {}\n",
                   action, opencl_error_name(code));
        std::abort();
    }
}

void CommandQueue::check_command(cl_int code, std::string_view action) {
    if (code != CL_SUCCESS && code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_HOST_MEMORY) {
        end_if_device_is_lost(code, action);
    }
    check_opencl(code, action);
}

/// An event can double a launch's cost. So only a timed span's first launch gets one, and the last launch of its first
/// call, which is exact for a single call. A marker ends a span of several.
void CommandQueue::launch(const cl::Kernel& kernel, const cl::NDRange& global, const cl::NDRange& local,
                          std::string_view name, bool ends_call) {
    ++timed_launches_;
    timed_calls_ += ends_call ? 1 : 0;
    const bool with_event = timing_ && (timed_launches_ == 1 || (ends_call && timed_calls_ == 1));
    const cl_int code =
        queue_.enqueueNDRangeKernel(kernel, cl::NullRange, global, local, nullptr, with_event ? &last_event_ : nullptr);
    if (code == CL_OUT_OF_RESOURCES || code == CL_INVALID_WORK_GROUP_SIZE) {
        // The sizes have passed every limit that the driver states, so the kernel needs too many registers or the like.
        end_if_device_is_lost(code, fmt::format("launching {}", name));
        throw LateRefusal(fmt::format("the device has no room to launch {}: {}", name, opencl_error_name(code)));
    }
    if (code != CL_SUCCESS) {
        check_command(code, fmt::format("launching {}", name));
    }
    if (with_event && timed_launches_ == 1) {
        first_event_ = last_event_;
    }
}

void CommandQueue::write(const cl::Buffer& buffer, int64_t offset, int64_t bytes, const void* from) {
    const cl_int code = queue_.enqueueWriteBuffer(buffer, CL_TRUE, offset, bytes, from);
    if (code == CL_OUT_OF_RESOURCES) {  // Drivers allocate a buffer when it is first used.
        end_if_device_is_lost(code, "writing a buffer");
        throw OutOfMemory("writing a buffer failed with " + opencl_error_name(code));
    }
    check_command(code, "writing a buffer");
}

void CommandQueue::read(const cl::Buffer& buffer, int64_t offset, int64_t bytes, void* to) {
    check_command(queue_.enqueueReadBuffer(buffer, CL_TRUE, offset, bytes, to), "reading a buffer");
}

void CommandQueue::finish() {
    check_command(queue_.finish(), "waiting for the device");
}

cl::Event CommandQueue::enqueue_marker() {
    cl::Event marker;
    check_command(queue_.enqueueMarkerWithWaitList(nullptr, &marker), "enqueueing a marker");
    return marker;
}

cl::Event CommandQueue::enqueue_small_copy() {
    cl::Event copy;
    check_command(queue_.enqueueCopyBuffer(copied_, copied_, 0, 4, 4, nullptr, &copy), "copying within a buffer");
    return copy;
}

/// Finds how long a small copy takes after a marker, and whether the device's clock keeps pace with the host's.
void CommandQueue::calibrate() {
    std::array<cl_int, 2> words{};
    copied_ = cl::Buffer(context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof words, words.data());
    std::array<double, 7> lags{};
    cl::Event copy;
    for (double& lag : lags) {
        const cl::Event marker = enqueue_marker();
        copy = enqueue_small_copy();
        finish();
        lag = ns_between(end_of(marker), end_of(copy));
    }
    clock_.note_usual_lag(std::ranges::min(lags));  // A busy host only ever adds to it.

    constexpr std::chrono::nanoseconds pause = std::chrono::milliseconds(2);
    std::this_thread::sleep_for(pause);
    const cl::Event later = enqueue_small_copy();
    finish();
    if (end_of(copy) != 0) {
        clock_.note_pause(ns_between(end_of(copy), end_of(later)), static_cast<double>(pause.count()));
    }
}

double CommandQueue::time(const std::function<void()>& work, double delay_ns) {
    if (copied_() == nullptr) {
        calibrate();
    }
    const bool delays = delay_ns > 0 && clock_.seems_right();
    if (delays && !delay_) {
        delay_.emplace(context_, queue_);
    }
    finish();
    const auto host_start = std::chrono::steady_clock::now();
    if (delays) {
        delay_->start(delay_ns);
    }
    first_event_ = shared_ ? enqueue_marker() : cl::Event();
    timed_launches_ = timed_calls_ = 0;
    timing_ = true;
    try {
        work();
    } catch (...) {
        timing_ = false;
        throw;
    }
    timing_ = false;
    cl::Event copy;
    if (timed_calls_ != 1) {
        last_event_ = enqueue_marker();
        copy = enqueue_small_copy();
    }
    finish();
    double host_ns = ns_since(host_start);
    if (const double delayed_ns = delays ? delay_->take_ns() : 0; delayed_ns < host_ns) {
        host_ns -= delayed_ns;
    }

    cl_ulong start = 0;
    cl_ulong end = 0;
    const cl_profiling_info opening = timed_launches_ == 0 ? CL_PROFILING_COMMAND_END : CL_PROFILING_COMMAND_START;
    if (first_event_() == nullptr || first_event_.getProfilingInfo(opening, &start) != CL_SUCCESS ||
        last_event_.getProfilingInfo(CL_PROFILING_COMMAND_END, &end) != CL_SUCCESS) {
        return host_ns;
    }
    const double event_ns = ns_between(start, end);
    return clock_.believed_ns(
        copy() == nullptr ? event_ns : clock_.until_marker_ns(event_ns, ns_between(start, end_of(copy)), host_ns),
        host_ns);
}

double CommandQueue::time_held_calls(const std::function<void()>& call, int64_t calls, CallTraits& traits) {
    constexpr double margin = 1.5;
    double total = 0;
    while (calls > 0) {
        // A plugin may work on the host or on a queue of its own, and the delay would hide that time.
        const bool holds = !shared_ && std::isfinite(traits.enqueue_ns);
        const int64_t in_span = holds ? ceil_div(calls, ceil_div(calls, traits.held_calls)) : calls;
        const auto enqueue = [&] {
            const auto start = std::chrono::steady_clock::now();
            for (int64_t made = 0; made < in_span; ++made) {
                call();
            }
            traits.enqueue_ns = std::min(traits.enqueue_ns, ns_since(start) / static_cast<double>(in_span));
        };
        total += time(enqueue, holds ? margin * traits.enqueue_ns * static_cast<double>(in_span + 8) : 0);
        calls -= in_span;
    }
    return total;
}

}  // namespace aclbench
