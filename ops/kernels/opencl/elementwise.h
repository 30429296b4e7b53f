#pragma once

#include "ops/kernels/element_walk.h"
#include "ops/kernels/opencl/packets.h"

// The host's side of operands.cl and elementwise.cl.

namespace aclbench::packets {

struct Operand {
    int32_t type = 0;
    uint32_t bytes = 0;
    float lowest = 0, highest = 0;

    static Operand of(const TensorDesc& tensor);
};

/// `files` follow operands.cl. They see INTEGERS, which says whether the first input is no float.
ProgramSource operands_program(const PlanRequest& request, Style style, const std::vector<std::string>& files,
                               const std::string& options = "");

/// The plan of an elementwise operator whose tensors may all differ in type. `files` define `compute`. By default the
/// inputs are broadcast.
LaunchPlan elementwise_plan(const PlanRequest& request, Style style, std::vector<std::string> files,
                            const MapConstants& constants = {}, const std::vector<ElementWalk>& walks = {});

}  // namespace aclbench::packets
