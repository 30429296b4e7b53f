#pragma once

#include "base/status.h"
#include "op/device.h"
#include "op/launch_plan.h"

namespace aclbench {

/// A program does not build. The message holds the compiler's log.
struct BuildError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A launch does not match its kernel: no such entry, or the wrong number or kind of arguments.
struct SignatureError : std::runtime_error {
    SignatureError(const std::string& message, size_t launch_index, int argument_index = -1)
        : std::runtime_error(message), launch(launch_index), argument(argument_index) {}
    size_t launch;
    /// -1 if no single argument is at fault.
    int argument;
};

/// What the OpenCL module implements. No other code includes an OpenCL header.
class OpenClDevice : public Device {
public:
    /// Builds the plan's programs. Throws BuildError, SignatureError, or Refusal if a launch exceeds a limit of the
    /// device or of the built kernel.
    virtual std::unique_ptr<Kernel> instantiate(const LaunchPlan& plan) = 0;
    /// Of a launch that has been instantiated: each parameter as "float4 scale", or blank if the driver does not say.
    virtual std::vector<std::string> parameters_of(const Launch& launch) = 0;
    /// Remembered, so cheap to ask for each case.
    virtual bool can_build(const ProgramSource& program) = 0;

    /// `cl_context`, `cl_device_id` and the in-order `cl_command_queue`, for plugins.
    virtual void* context() const = 0;
    virtual void* device_id() const = 0;
    virtual void* queue() const = 0;
};

}  // namespace aclbench
