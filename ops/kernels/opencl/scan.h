#pragma once

#include "ops/kernels/opencl/packets.h"
#include "ops/kernels/scan.h"

namespace aclbench::packets {

LaunchPlan scan_plan(const PlanRequest& request, Style style, const Scan& scan);

}  // namespace aclbench::packets
