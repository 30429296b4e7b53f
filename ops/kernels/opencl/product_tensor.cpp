// The method for NVIDIA's tensor cores.

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product_repack.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

TileChoice usual_tensor_choice(const DeviceInfo& device, const Product& product) {
    static const std::vector<TileCost> menu{
        {{64, 64, 64, 32, 32}, 593, 279, 127},
        {{64, 128, 32, 32, 64}, 622, 419, 87},
        {{128, 128, 32, 64, 64}, 715, 533, 170, 2},
    };
    return choose_tile(product, repacked_depth(product), device, menu);
}

/// Each tile of columns realigns the same rows again, whereas a copy of a is made once.
bool realigning_pays(const Product& product) {
    return product.columns <= 256;
}

int64_t slice_bytes(const Tile& tile) {
    return tile.k * (tile.m + tile.n) * 2;
}

int64_t usual_stages(const DeviceInfo& device, const Tile& tile) {
    return std::clamp<int64_t>(device.local_memory_bytes / slice_bytes(tile), 2, 4);
}

LaunchPlan plan_tensor(const PlanRequest& request, const Product& given) {
    require_tensor_cores(request.device, given.dtype);
    const DeviceInfo& device = request.device.info();
    const auto [tile, splits, cycles] = tuned_tile(request, usual_tensor_choice(device, given));
    const int64_t stages = request.tuned("stages", usual_stages(device, tile));
    const int64_t items = 32 * (tile.m / tile.part_m) * (tile.n / tile.part_n);
    require((tile.k == 32 || tile.k == 64) && tile.n >= 64 && std::min(tile.part_m, tile.part_n) >= 16 &&
                tile.part_m * tile.part_n <= 4096 && items >= tile.k &&
                chunk_lanes * items <= tile.k * std::min(tile.m, tile.n),
            "warps of {}x{} do not divide a {}x{}x{} tile", tile.part_m, tile.part_n, tile.m, tile.n, tile.k);
    require(stages >= 2 && std::max(stages * slice_bytes(tile), 2 * tile.m * tile.n) <= device.local_memory_bytes,
            "{} stages of a {}x{}x{} tile do not fit {} bytes of local memory", stages, tile.m, tile.n, tile.k,
            device.local_memory_bytes);

    PlanBuilder builder(request, given);
    const bool aligned = given.has_aligned_a(chunk_lanes);
    const bool realigns = !aligned && stages >= 3 && given.a.layout.channel == 1 && given.is_pointwise(tile.k) &&
                          request.tuned("realign", realigning_pays(given)) != 0;
    const Product product = aligned || realigns ? given : repacked(builder, given, request.problem.tensors[0].span);
    const std::string macros = fmt::format(
        "-DTILE_M={0} -DTILE_N={1} -DTILE_K={2} -DWARP_M={3} -DWARP_N={4} -DSTAGES={5} -DPOINTWISE={6:d} "
        "-DREALIGN={7:d} "
        "-DSTORE_M={0} -DSTORE_N={1} -DSTORE_ITEMS={8}",
        tile.m, tile.n, tile.k, tile.part_m, tile.part_n, stages, product.is_pointwise(tile.k), realigns, items);
    const std::optional<Contiguity> b = product.contiguity_of_b(chunk_lanes);
    const bool reads_b_in_place = b && b->aligned && !b->along_terms && product.channels % tile.k == 0;
    builder.multiply(product, {{"tensor_cores.cl", "product_results.cl", "product_tensor.cl"},
                               "product_tensor",
                               macros,
                               tile.m,
                               tile.n,
                               items,
                               splits,
                               Packing{chunk_lanes, chunk_lanes, tile.k, 0, true, reads_b_in_place}});
    LaunchPlan plan = builder.finish();
    if (realigns) {  // The aligned chunk that holds a's last element is read whole.
        const int64_t span = request.problem.tensors[0].span;
        plan.requirements.liberties.overread_bytes = 2 * (round_up(span, chunk_lanes) - span);
    }
    return plan;
}

std::vector<Tunable> tensor_tunables(const PlanRequest& request, const Product& product) {
    using indexing::tunable;
    const auto [tile, splits, cycles] = usual_tensor_choice(request.device.info(), product);
    return {tunable("tile_m", tile.m, {64, 128, 256}),
            tunable("tile_n", tile.n, {64, 128}),
            tunable("tile_k", tile.k, {32, 64}),
            tunable("part_m", tile.part_m, {32, 64}),
            tunable("part_n", tile.part_n, {32, 64}),
            tunable("stages", usual_stages(request.device.info(), tile), {2, 3, 4}),
            tunable("realign", realigning_pays(product), {0, 1}),
            tunable("splits", splits, {1, 2, 3, 4, 6, 8})};
}

}  // namespace

const Method tensor{"tensor", plan_tensor, [](const PlanRequest&, const Product&) { return true; }, tensor_tunables};

}  // namespace aclbench::product
