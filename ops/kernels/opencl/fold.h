#pragma once

#include "ops/kernels/fold.h"
#include "ops/kernels/opencl/packets.h"

/// The host's side of ops/kernels/opencl/fold.cl.
namespace aclbench::packets {

LaunchPlan fold_plan(const PlanRequest& request, Style style, const Fold& fold);
std::vector<Tunable> fold_tunables(const PlanRequest& request);

}  // namespace aclbench::packets
