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
    enum class Part { entry, arguments, one_argument };

    SignatureError(const std::string& message, size_t launch_index, Part wrong_part, size_t argument_index = 0)
        : std::runtime_error(message), launch(launch_index), part(wrong_part), argument(argument_index) {}

    size_t launch;
    Part part;
    size_t argument;
};

/// Turns launch plans into kernels, on a device that compiles.
class Launcher {
public:
    virtual ~Launcher() = default;

    /// Builds the plan's programs. Throws BuildError, SignatureError, or Refusal if a launch exceeds a limit of the
    /// device or of the built kernel.
    virtual std::unique_ptr<Kernel> instantiate(const LaunchPlan& plan) = 0;
    /// Of a launch that has been instantiated: each parameter as "float4 scale", or blank if the driver does not say.
    virtual std::vector<std::string> parameters_of(const Launch& launch) = 0;
    /// Remembered, so cheap to ask for each case.
    virtual bool can_build(const ProgramSource& program) = 0;
};

}  // namespace aclbench
