#pragma once

#include <memory>

#include "device/host/scheduler.h"
#include "op/catalogue.h"

namespace aclbench {

/// A built-in CPU kernel for any valid problem, with the conversions that it needs: see ConversionPlan. Their steps
/// follow each other, so such a kernel is one window, which shares out each step on `scheduler`.
std::unique_ptr<Kernel> configure_on_cpu(const Catalogue& catalogue, const Operator& op,
                                         const CpuImplementation& implementation, const Problem& problem,
                                         Scheduler& scheduler);

}  // namespace aclbench
