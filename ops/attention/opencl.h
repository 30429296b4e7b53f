#pragma once

#include "ops/attention/attention.h"
#include "ops/kernels/opencl/packets.h"

namespace aclbench::attention {

/// A kernel `attention` in one of the files that follow attention.cl.
struct Method {
    std::vector<std::string> files;
    std::string options;
    packets::Style style;
    /// ROWS in attention.cl.
    int64_t tile_rows;
    int64_t block_keys;
    /// Work-groups that share the elements of the values.
    int64_t slices;
    int64_t group_size;
    /// About how many work-groups a compute unit runs at once.
    int64_t resident = 2;
};

LaunchPlan plan_of(const PlanRequest& request, const Method& method);

/// For NVIDIA's tensor cores: with the instructions of Hopper alone, and with those of Ampere and later.
OpenClImplementation hopper_implementation();
OpenClImplementation tensor_implementation();

}  // namespace aclbench::attention
