#include "device/opencl/module/command_queue.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "base/status.h"

namespace aclbench {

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
void CommandQueue::check_command(cl_int code, std::string_view action) {
    if (code == CL_SUCCESS) {
        return;
    }
    if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_HOST_MEMORY) {
        const cl_int word = 0;
        const cl::Buffer scratch(context_, CL_MEM_READ_WRITE, sizeof word);
        if (queue_.enqueueWriteBuffer(scratch, CL_TRUE, 0, sizeof word, &word) != CL_SUCCESS ||
            queue_.finish() != CL_SUCCESS) {
            fmt::print(stderr,
                       "the device was lost, as after a kernel's access outside its memory: {} failed with {}\n",
                       action, opencl_error_name(code));
            std::abort();
        }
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
    if (code != CL_SUCCESS) {
        check_command(code, fmt::format("launching {}", name));
    }
    if (with_event && timed_launches_ == 1) {
        first_event_ = last_event_;
    }
}

void CommandQueue::write(const cl::Buffer& buffer, int64_t offset, int64_t bytes, const void* from) {
    check_command(queue_.enqueueWriteBuffer(buffer, CL_TRUE, offset, bytes, from), "writing a buffer");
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

double CommandQueue::time(const std::function<void()>& work) {
    finish();
    const auto host_start = std::chrono::steady_clock::now();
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
    if (timed_calls_ != 1) {
        last_event_ = enqueue_marker();
    }
    finish();
    const std::chrono::duration<double, std::nano> host = std::chrono::steady_clock::now() - host_start;

    cl_ulong start = 0;
    cl_ulong end = 0;
    const cl_profiling_info opening = timed_launches_ == 0 ? CL_PROFILING_COMMAND_END : CL_PROFILING_COMMAND_START;
    if (first_event_() == nullptr || first_event_.getProfilingInfo(opening, &start) != CL_SUCCESS ||
        last_event_.getProfilingInfo(CL_PROFILING_COMMAND_END, &end) != CL_SUCCESS) {
        return host.count();
    }
    return clock_.believed_ns(static_cast<double>(static_cast<int64_t>(end - start)), host.count());
}

}  // namespace aclbench
