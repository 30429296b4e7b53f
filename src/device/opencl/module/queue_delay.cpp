#include "device/opencl/module/queue_delay.h"

#include <algorithm>
#include <string>
#include <utility>

namespace aclbench {

QueueDelay::QueueDelay(const cl::Context& context, cl::CommandQueue queue)
    : queue_(std::move(queue)), result_(context, CL_MEM_WRITE_ONLY, sizeof(cl_uint)) {
    cl::Program program(context, std::string(R"(
        kernel void delay(global uint* result, uint steps) {
            uint value = steps;
            for (uint step = 0; step < steps; ++step) {
                value = value * value + step;
            }
            *result = value;
        })"));
    if (program.build() == CL_SUCCESS) {
        kernel_ = cl::Kernel(program, "delay");
        constexpr double first_steps = 1e5;
        count(first_steps);
        queue_.finish();
        take_ns();
    }
}

void QueueDelay::count(double steps) {
    // The limit keeps a wrong measurement from occupying the device for long.
    steps_ = std::clamp(steps, 1e4, 1e7);
    kernel_.setArg(0, result_);
    kernel_.setArg(1, static_cast<cl_uint>(steps_));
    queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, 1, 1, nullptr, &event_);
    queue_.flush();
}

void QueueDelay::start(double ns) {
    if (step_ns_ > 0) {
        count(ns / step_ns_);
    }
}

double QueueDelay::take_ns() {
    const cl::Event event = std::exchange(event_, cl::Event());
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (event() == nullptr || event.getProfilingInfo(CL_PROFILING_COMMAND_START, &start) != CL_SUCCESS ||
        event.getProfilingInfo(CL_PROFILING_COMMAND_END, &end) != CL_SUCCESS || end <= start) {
        return 0;
    }
    step_ns_ = static_cast<double>(end - start) / steps_;
    return static_cast<double>(end - start);
}

}  // namespace aclbench
