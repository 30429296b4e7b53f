#pragma once

#include <memory>
#include <vector>

#include "check/job.h"

namespace aclbench {

/// Lays a job's tensors out in the formats that the backend wants for them. Throws Refusal if they do not suit it.
void adopt_own_formats(const Backend& backend, const Operator& op, Problem& problem);

/// A kernel that is ready for its buffers.
struct ConfiguredKernel {
    /// Configures, settles the padding and validates again. Throws Refusal if the backend then refuses the case.
    ConfiguredKernel(WorkerContext& worker, const Job& job);
    ConfiguredKernel(const ConfiguredKernel&) = delete;
    ConfiguredKernel& operator=(const ConfiguredKernel&) = delete;
    ~ConfiguredKernel() { destroy(); }

    /// For an owner that must destroy the kernel while its buffers still exist.
    void destroy();

    /// Starts one run, and neither marks the call nor waits for the device.
    void launch(const TensorPack& pack) const {
        context.scheduler.run(*kernel, pack, windows, problem.threads, strategy);
    }

    WorkerContext& context;
    /// With the final descriptors.
    Problem problem;
    Requirements requirements;
    std::vector<Window> windows;
    Schedule::Strategy strategy;
    /// Compilation aside.
    double configure_ns = 0;
    double compile_ns = 0;
    std::unique_ptr<Kernel> kernel;
};

}  // namespace aclbench
