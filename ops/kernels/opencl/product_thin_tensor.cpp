// The method for one row by a block type, on NVIDIA's tensor cores. See product_thin_tensor.cl.

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

constexpr int64_t strip_columns = 16;
constexpr int64_t step_terms = 256;

/// More warps help only to fill the device, and only if each gets a step.
int64_t usual_warps(const DeviceInfo& device, const Product& product) {
    const int64_t strips = product.batches * product.rows() * ceil_div(product.columns, strip_columns);
    return strips < 6 * device.compute_units && product.channels >= 8 * step_terms ? 8 : 4;
}

LaunchPlan plan_thin_tensor(const PlanRequest& request, const Product& given) {
    using indexing::Divisor;
    const DType dtype = given.b.dtype;
    require(is_block_type(dtype) && given.constant_b && given.b.layout.channel == 1,
            "it takes a constant b in q4_0 or q8_0, with blocks along the sum");
    require_tensor_cores(request.device, DType::bf16);
    const int64_t warps = request.tuned("warps", usual_warps(request.device.info(), given));
    require(warps >= 1 && warps <= 16, "it takes 1 to 16 warps, not {}", warps);
    const MainKernel kernel{.files = {"tensor_cores.cl", "bf16_parts.cl", "product_thin_tensor.cl"},
                            .entry = "product_thin_tensor",
                            .macros = fmt::format("-DWARPS={} -DBLOCK_CHUNKS={} -DA_ALIGNED={:d}", warps,
                                                  item_size(dtype) / 16, given.has_aligned_a(4)),
                            .tile_n = strip_columns,
                            .group = 32 * warps,
                            .packing = {.slice = step_terms, .in_place = true}};
    PlanBuilder builder(request, given);
    const int64_t steps = kernel.packing.depth(given) / step_terms;
    const int64_t strips = ceil_div(given.columns, strip_columns);
    const int64_t chunks =
        checked_mul(given.batches * strips, steps * step_terms / item_length(dtype) * item_size(dtype));
    builder.reserve(chunks, 16);  // Nothing else is in the workspace, so the kernels find b at its start.
    builder
        .add(kernel.files, kernel.macros, "pack_blocks",
             {given.b.buffer, WorkspaceArgument{}, builder.describe(given, 1), ValueArgument::of(Divisor::of(steps)),
              ValueArgument::of(Divisor::of(strips))},
             chunks)
        .once = true;
    Product packed = given;
    packed.b.buffer = WorkspaceArgument{};
    builder.multiply(packed, kernel);
    return builder.finish();
}

/// It does not split its sums, so it needs enough strips for half of the compute units. A very small or shared b would
/// grow too much when it is packed.
bool thin_tensor_suits(const PlanRequest& request, const Product& product) {
    return product.rows() == 1 && product.columns >= 4 * strip_columns && product.channels >= 2 * step_terms &&
           !product.shares_b() &&
           2 * product.batches * product.columns >= strip_columns * request.device.info().compute_units;
}

std::vector<Tunable> thin_tensor_tunables(const PlanRequest& request, const Product& product) {
    return {indexing::tunable("warps", usual_warps(request.device.info(), product), {2, 4, 8, 16})};
}

}  // namespace

const Method thin_tensor{"thin_tensor", plan_thin_tensor, thin_tensor_suits, thin_tensor_tunables};

}  // namespace aclbench::product
