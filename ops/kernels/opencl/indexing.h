#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"
#include "op/catalogue.h"
#include "op/launcher.h"

/// The host's side of ops/kernels/opencl/indexing.cl.
namespace aclbench::indexing {

/// Kernels count positions, tiles and work-items in 31 bits. Only indices into buffers grow to 64.
inline uint32_t counted(int64_t count, const char* what) {
    require(count < (int64_t{1} << 31), "it has {} {}, and the kernel counts fewer than 2^31", count, what);
    return static_cast<uint32_t>(count);
}

/// Granlund and Montgomery's division by an invariant integer.
struct Divisor {
    uint32_t value = 1, multiplier = 1, shift = 0, unused = 0;

    static Divisor of(int64_t count) {
        const uint32_t value = counted(count, "steps along one axis");
        const auto shift = static_cast<uint32_t>(std::bit_width(value - 1));
        return {value, static_cast<uint32_t>((((uint64_t{1} << shift) - value) << 32) / value + 1), shift, 0};
    }
};

/// The build option that makes `index_t` wide enough for the problem's tensors, and for a workspace of that size.
inline std::string index_option(const Problem& problem, int64_t workspace_bytes = 0) {
    int64_t largest = workspace_bytes;
    for (const TensorDesc& tensor : problem.tensors) {
        largest = std::max(largest, is_block_type(tensor.dtype) ? tensor.buffer_bytes() : tensor.span);
    }
    return largest > INT32_MAX ? "-DWIDE_INDEX=1" : "-DWIDE_INDEX=0";
}

/// The largest power of two up to `wanted` that the device takes as a one-dimensional work-group.
inline int64_t group_size(const DeviceInfo& device, int64_t wanted) {
    const int64_t limit = std::min({wanted, device.max_work_group_size, device.max_work_item_sizes.at(0)});
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(limit)));
}

inline bool is_cpu(const PlanRequest& request) {
    return request.device.info().kind == DeviceInfo::Kind::cpu;
}

/// Only NVIDIA's compiler is given inline PTX: some others abort on assembly that they cannot parse.
inline bool takes_ptx(const DeviceInfo& device) {
    return device.extensions.find("cl_nv_compiler_options") != std::string::npos;
}

inline std::string ptx_option(const DeviceInfo& device) {
    return takes_ptx(device) ? "-DHAS_PTX=1" : "-DHAS_PTX=0";
}

/// Mobile and integrated GPUs, which have few compute units, also have too few registers for 64 sums a work-item.
inline bool has_many_registers(const DeviceInfo& device) {
    return device.kind == DeviceInfo::Kind::gpu && device.compute_units >= 32;
}

/// A tunable that starts with its default.
inline Tunable tunable(std::string name, int64_t preferred, std::vector<int64_t> values) {
    std::erase(values, preferred);
    values.insert(values.begin(), preferred);
    return {std::move(name), std::move(values)};
}

}  // namespace aclbench::indexing
