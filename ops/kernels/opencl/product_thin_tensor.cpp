// The method for one row by a block type, on NVIDIA's tensor cores. See product_thin_tensor.cl.

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

/// Eight blocks of either type fill whole chunks of 16 bytes.
constexpr int64_t aligned_blocks = 8;

struct Ring {
    int64_t tile_n, warps, stages;

    int64_t local_bytes(DType dtype) const {
        return 16 * (stages * tile_n * (warps * item_size(dtype) / 4 | 1) + 48 * warps);
    }
};

Ring usual_ring(const DeviceInfo& device, const Product& product) {
    const bool has_many_tiles = product.batches * product.columns >= 64 * device.compute_units;
    return has_many_tiles ? Ring{32, 4, 2} : Ring{16, 8, 2};
}

LaunchPlan plan_thin_tensor(const PlanRequest& request, const Product& product) {
    const DType dtype = product.b.dtype;
    require(is_block_type(dtype), "it takes q4_0 or q8_0 as the larger operand, with blocks along the sum");
    require_tensor_cores(request.device, DType::bf16);
    const Layout& at = product.b.layout;
    const int64_t steps = at.offset | at.image | (product.batches > 1 ? at.batch : 0);
    require(at.channel == 1 && (steps | product.channels / item_length(dtype)) % aligned_blocks == 0,
            "it takes blocks along the sum, in aligned runs of {}", aligned_blocks);

    const Ring usual = usual_ring(request.device.info(), product);
    const Ring ring{request.tuned("tile_n", usual.tile_n), request.tuned("warps", usual.warps),
                    request.tuned("stages", usual.stages)};
    require((ring.tile_n == 16 || ring.tile_n == 32 || ring.tile_n == 64) && ring.warps >= 2 && ring.warps <= 16 &&
                ring.warps % 2 == 0 && ring.stages >= 2 && ring.stages <= 16,
            "it takes a tile_n of 16, 32 or 64, an even number of warps up to 16, and 2 to 16 stages");
    require(ring.local_bytes(dtype) <= request.device.info().local_memory_bytes,
            "{} stages for {} columns and {} warps do not fit local memory", ring.stages, ring.tile_n, ring.warps);

    PlanBuilder builder(request, product);
    builder.multiply(
        product,
        {.files = {"block_reading.cl", "block_types.cl", "tensor_cores.cl", "bf16_parts.cl", "product_thin_tensor.cl"},
         .entry = "product_thin_tensor",
         .macros = fmt::format("-DTILE_N={} -DWARPS={} -DSTAGES={} -DBLOCK_BYTES={} -DELEMENT={}_element", ring.tile_n,
                               ring.warps, ring.stages, item_size(dtype), dtype_name(dtype)),
         .tile_n = ring.tile_n,
         .group = 32 * ring.warps,
         .packing = {.in_place = true}});
    return builder.finish();
}

/// It does not split its sums, so it needs enough columns to fill the device.
bool thin_tensor_suits(const PlanRequest& request, const Product& product) {
    return product.rows() == 1 && product.batches * product.columns >= 4 * request.device.info().compute_units;
}

std::vector<Tunable> thin_tensor_tunables(const PlanRequest& request, const Product& product) {
    using indexing::tunable;
    const Ring usual = usual_ring(request.device.info(), product);
    return {tunable("tile_n", usual.tile_n, {16, 32, 64}), tunable("warps", usual.warps, {2, 4, 8, 16}),
            tunable("stages", usual.stages, {2, 3, 4})};
}

}  // namespace

const Method thin_tensor{"thin_tensor", plan_thin_tensor, thin_tensor_suits, thin_tensor_tunables};

}  // namespace aclbench::product
