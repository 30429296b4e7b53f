#pragma once

#include "ops/kernels/opencl/indexing.h"

namespace aclbench {

/// Refuses a device or a type that cannot use tensor_cores.cl. The probe holds the newest instructions there.
inline void require_tensor_cores(Device& device, DType dtype) {
    require(dtype == DType::f16 || dtype == DType::bf16, "it takes f16 and bf16, not {}", dtype_name(dtype));
    const ProgramSource probe{"tensor core probe", R"(
               kernel void probe(global uint* out, float x) {
                   asm volatile("cp.async.commit_group;");
                   asm("cvt.rn.bf16x2.f32 %0, %1, %1;" : "=r"(*out) : "f"(x));
               })",
                              ""};
    require(indexing::takes_ptx(device.info()) && device.launcher()->can_build(probe),
            "the device does not compile PTX for NVIDIA's tensor cores");
}

/// The most local memory that one work-group can have on Hopper.
constexpr int64_t hopper_local_bytes = int64_t{227} << 10;

/// Whether the device can use hopper.cl.
inline bool has_hopper(Device& device) {
    const ProgramSource probe{"Hopper probe", R"(
               kernel void probe(global uint* out) { asm volatile("/*sm_90a wgmma.fence.sync.aligned; sm_90a*/"); })",
                              ""};
    return indexing::takes_ptx(device.info()) && device.launcher()->can_build(probe);
}

inline void require_hopper(Device& device) {
    require(has_hopper(device), "it needs an NVIDIA H100 or H200, with a driver that compiles its PTX");
}

}  // namespace aclbench
