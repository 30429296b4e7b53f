// The method for NVIDIA's tensor cores.

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

constexpr int64_t chunk_lanes = 8;

/// `Repacking` in product_repack.cl.
struct Repacking {
    int64_t offset, whole_chunks;
    indexing::Divisor chunks, width, height, images, channels;
    uint32_t taps, stride, dilation, pad, count, along_x;
};

/// With so few channels, a row of the window is laid side by side as one tap.
bool folds_taps(const Product& product) {
    const Layout& b = product.b.layout;
    return product.channels < chunk_lanes && product.x.taps > 1 && b.x == product.channels * b.channel;
}

int64_t tensor_depth(const Product& product) {
    return folds_taps(product) ? product.y.taps * round_up(product.x.taps * product.channels, chunk_lanes)
                               : product.taps() * round_up(product.channels, chunk_lanes);
}

/// Adds the launch that copies a into the workspace, and returns the product that reads it there.
Product repacked(PlanBuilder& builder, const Product& product, int64_t a_span) {
    using indexing::Divisor;
    const Slide across = folds_taps(product) ? product.x : Slide{product.x.in, product.x.in};
    Product after = product;
    if (folds_taps(product)) {
        after.x = {product.x.out, product.x.out};
        after.channels *= product.x.taps;
    }
    const int64_t chunks = ceil_div(after.channels, chunk_lanes);
    Layout& layout = after.a.layout;
    layout.channel = 1;
    layout.x = chunks * chunk_lanes;
    layout.y = checked_mul(layout.x, after.x.in);
    layout.image = checked_mul(layout.y, after.y.in);
    layout.batch = checked_mul(layout.image, after.images);
    const int64_t count = checked_mul(layout.batch, after.batches) / chunk_lanes;
    layout.offset = builder.reserve(count * chunk_lanes, 2);
    after.a.buffer = WorkspaceArgument{};

    const Repacking repacking{layout.offset / chunk_lanes,
                              product.a.layout.channel == 1 && !folds_taps(product) ? a_span / chunk_lanes : 0,
                              Divisor::of(chunks),
                              Divisor::of(after.x.in),
                              Divisor::of(after.y.in),
                              Divisor::of(after.images),
                              Divisor::of(product.channels),
                              static_cast<uint32_t>(across.taps),
                              static_cast<uint32_t>(across.stride),
                              static_cast<uint32_t>(across.dilation),
                              static_cast<uint32_t>(across.pad),
                              indexing::counted(count, "chunks to repack"),
                              product.a.layout.channel != 1};
    builder.add("product_repack.cl", "", "repack_a",
                {product.a.buffer, WorkspaceArgument{}, builder.describe(product, 1), ValueArgument::of(repacking)},
                count);
    return after;
}

TileChoice usual_tensor_choice(const DeviceInfo& device, const Product& product) {
    static const std::vector<TileCost> menu{
        {{64, 64, 64, 32, 32}, 593, 279, 127},
        {{64, 128, 32, 32, 64}, 622, 419, 87},
        {{128, 128, 32, 64, 64}, 715, 533, 170, 2},
    };
    return choose_tile(product, tensor_depth(product), device, menu);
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
    const auto [tile, splits] = tuned_tile(request, usual_tensor_choice(device, given));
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
        "-DTENSOR_CORES=1 -DTILE_M={} -DTILE_N={} -DTILE_K={} -DWARP_M={} -DWARP_N={} -DSTAGES={} -DPOINTWISE={:d} "
        "-DREALIGN={:d}",
        tile.m, tile.n, tile.k, tile.part_m, tile.part_n, stages, product.is_pointwise(tile.k), realigns);
    builder.multiply(product, {"product_tensor.cl", "product_tensor", macros, tile.m, tile.n, items, splits,
                               Packing{chunk_lanes, chunk_lanes, tile.k, 0, true}});
    LaunchPlan plan = builder.finish();
    if (realigns) {  // The aligned chunk that holds a's last element is read whole.
        const int64_t span = request.problem.tensors[0].span;
        plan.requirements.liberties.overread_bytes = 2 * (round_up(span, chunk_lanes) - span);
    }
    return plan;
}

std::vector<Tunable> tensor_tunables(const PlanRequest& request, const Product& product) {
    using indexing::tunable;
    const auto [tile, splits] = usual_tensor_choice(request.device.info(), product);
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
