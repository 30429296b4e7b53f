// The methods for NVIDIA's tensor cores.

#include "base/arithmetic.h"
#include "ops/attention/opencl.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::attention {
namespace {

/// The sizes that attention_tensor.cl is built for.
struct Panels {
    int64_t steps;
    int64_t of_keys;
    int64_t of_values;

    static Panels of(const Geometry& g) {
        return {2 * ceil_div(g.head_dim, 32), ceil_div(g.head_dim, 64), ceil_div(g.v_head_dim, 64)};
    }
    int64_t stage_bytes(int64_t keys) const { return keys * 128 * (of_keys + of_values); }
};

bool is_made_of(const TensorDesc& tensor, int64_t lanes) {
    const auto strides = strides_of(tensor);
    return strides[3] == 1 && (tensor.offset | strides[0] | strides[1] | strides[2] | tensor.shape[3]) % lanes == 0;
}

Panels checked_panels(const PlanRequest& request) {
    require_tensor_cores(request.device, request.problem.dtype());
    const Geometry g = Geometry::of(request.problem);
    const int64_t longest = std::max(g.head_dim, g.v_head_dim);
    require(longest <= 256, "a head has {} elements, and the kernel takes up to 256", longest);
    return Panels::of(g);
}

LaunchPlan plan_with(const PlanRequest& request, int64_t rows, int64_t keys, const std::string& options) {
    const Problem& problem = request.problem;
    const Geometry g = Geometry::of(problem);
    const Panels panels = Panels::of(g);
    const bool aligned = is_made_of(problem.tensors[q_index], 8) && is_made_of(problem.tensors[k_index], 8) &&
                         is_made_of(problem.tensors[v_index], 8) && is_made_of(problem.output(), 8);
    const bool scales_maximum = g.scale > 0x1p-60F && g.scale < 0x1p60F;
    const int adds = g.has_mask ? (is_made_of(problem.tensors[mask_index], 2) ? 2 : 1) : scales_maximum ? 0 : 1;
    return plan_of(request, {{"tensor_cores.cl", "hopper.cl", "attention_tensor.cl"},
                             fmt::format("-DKEYS={} -DSTEPS={} -DV_PANELS={} -DALIGNED={:d} -DADDS={} {}", keys,
                                         panels.steps, panels.of_values, aligned, adds, options),
                             packets::Style::gpu,
                             rows,
                             keys,
                             1,
                             2 * rows});
}

LaunchPlan plan_tensor(const PlanRequest& request) {
    const Panels panels = checked_panels(request);
    int64_t keys = 64;
    while (keys > 16 && 2 * panels.stage_bytes(keys) > request.device.info().local_memory_bytes) {
        keys /= 2;
    }
    return plan_with(request, 64, keys, "-DHOPPER=0");
}

/// Two warp groups share each block of keys, unless that leaves one of them or part of the device idle.
int64_t usual_rows(const PlanRequest& request) {
    const Geometry g = Geometry::of(request.problem);
    const int64_t rows = g.group() * g.q_len;
    const bool fills_device = g.batch * g.kv_heads * ceil_div(rows, 128) >= request.device.info().compute_units;
    return fills_device && round_up(rows, 128) * 4 < round_up(rows, 64) * 5 ? 128 : 64;
}

/// With 128 registers, two work-groups share a multiprocessor, and one's softmax overlaps the other's products.
int64_t usual_registers(const PlanRequest& request) {
    const Panels panels = Panels::of(Geometry::of(request.problem));
    return panels.of_keys + panels.of_values <= 4 && panels.of_values <= 2 && usual_rows(request) == 128 ? 128 : 255;
}

/// Short heads leave registers for twice the scores, which halves the barriers.
int64_t usual_keys(const PlanRequest& request) {
    const Geometry g = Geometry::of(request.problem);
    return std::max(g.head_dim, g.v_head_dim) <= 64 && !g.has_mask && g.kv_len >= 512 ? 128 : 64;
}

LaunchPlan plan_hopper(const PlanRequest& request) {
    const Panels panels = checked_panels(request);
    require_hopper(request.device);
    const int64_t rows = request.tuned("rows", usual_rows(request));
    const int64_t keys = request.tuned("keys", usual_keys(request));
    const int64_t registers = request.tuned("registers", usual_registers(request));
    require((rows == 64 || rows == 128 || rows == 256) && (keys == 64 || keys == 128),
            "a tile has 64, 128 or 256 rows and 64 or 128 keys, not {} and {}", rows, keys);
    require(registers >= 16 + 32 * panels.of_values + keys / 2 && registers <= std::min<int64_t>(255, 32768 / rows),
            "{} registers do not suit a tile of {} rows and {} keys", registers, rows, keys);
    require(2 * panels.stage_bytes(keys) + rows * 128 * panels.of_keys <= hopper_local_bytes,
            "a tile of {} rows and {} keys does not fit local memory", rows, keys);
    return plan_with(request, rows, keys, fmt::format("-DHOPPER=1 -DREGISTERS={}", registers));
}

std::vector<Tunable> hopper_tunables(const PlanRequest& request) {
    return {indexing::tunable("rows", usual_rows(request), {64, 128, 256}),
            indexing::tunable("keys", usual_keys(request), {64, 128}),
            indexing::tunable("registers", usual_registers(request), {96, 128, 168, 255})};
}

}  // namespace

OpenClImplementation hopper_implementation() {
    return {"hopper", plan_hopper, nullptr, hopper_tunables};
}

OpenClImplementation tensor_implementation() {
    return {"tensor", plan_tensor};
}

}  // namespace aclbench::attention
