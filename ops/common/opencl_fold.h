#pragma once

#include "ops/common/fold.h"
#include "ops/common/opencl_packets.h"

/// The host's side of cl_kernels/fold.cl.
namespace aclbench::packets {

LaunchPlan fold_plan(const PlanRequest& request, Style style, const Fold& fold);
std::vector<Tunable> fold_tunables(const PlanRequest& request);

}  // namespace aclbench::packets
