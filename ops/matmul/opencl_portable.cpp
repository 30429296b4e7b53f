// The two methods in plain OpenCL C 1.2: one shaped for GPUs and one for CPUs.

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/matmul/opencl_product.h"

namespace aclbench::product {
namespace {

using indexing::tunable;

int64_t work_items(const Tile& tile) {
    return tile.m / tile.part_m * (tile.n / tile.part_n);
}

int64_t local_bytes(const Tile& tile) {
    return 2 * tile.k * (tile.m + 4 + tile.n) * 4;
}

TileChoice usual_tiled_choice(const DeviceInfo& device, const Product& product) {
    std::vector<TileCost> menu{{{32, 32, 8, 4, 4}, 45, 12, 16}};
    const auto offer = [&](const TileCost& cost) {
        if (work_items(cost.tile) <= device.max_work_group_size &&
            local_bytes(cost.tile) <= device.local_memory_bytes) {
            menu.push_back(cost);
        }
    };
    if (device.kind == DeviceInfo::Kind::gpu && !device.simulated) {
        offer({{64, 64, 16, 4, 4}, 65, 50, 16});
        // Mobile and integrated GPUs, which have few compute units, also have too few registers for 64 sums an item.
        if (device.compute_units >= 32) {
            offer({{64, 64, 16, 8, 4}, 78, 45, 16});
            offer({{128, 64, 16, 8, 8}, 88, 65, 16});
            offer({{128, 128, 16, 8, 8}, 92, 85, 16});
        }
    }
    return choose_tile(product, product.taps() * round_up(product.channels, 4), device, menu);
}

template <MainKernel (*KernelFor)(const PlanRequest&, const Product&)>
LaunchPlan plan_with(const PlanRequest& request, const Product& product) {
    PlanBuilder builder(request, product);
    builder.multiply(product, KernelFor(request, product));
    return builder.finish();
}

std::vector<Tunable> tiled_tunables(const PlanRequest& request, const Product& product) {
    const auto [tile, splits] = usual_tiled_choice(request.device.info(), product);
    return {tunable("tile_m", tile.m, {32, 64, 128}),   tunable("tile_n", tile.n, {32, 64, 128}),
            tunable("tile_k", tile.k, {8, 16}),         tunable("part_m", tile.part_m, {4, 8, 16}),
            tunable("part_n", tile.part_n, {4, 8, 16}), tunable("splits", splits, {1, 2, 3, 4, 6, 8, 16})};
}

constexpr int64_t strip_rows = 6;
constexpr int64_t block_rows = 24;
constexpr int64_t block_columns = 128;
constexpr int64_t block_terms = 128;

std::vector<Tunable> blocked_tunables(const PlanRequest& /*request*/, const Product& /*product*/) {
    return {tunable("tile_m", block_rows, {6, 12, 24, 48}), tunable("tile_n", block_columns, {32, 64, 128, 256}),
            tunable("tile_k", block_terms, {64, 128, 256})};
}

}  // namespace

MainKernel tiled_kernel(const PlanRequest& request, const Product& product) {
    const DeviceInfo& device = request.device.info();
    const auto [tile, splits] = tuned_tile(request, usual_tiled_choice(device, product));
    const int64_t items = work_items(tile);
    require(tile.m >= 4 * tile.part_m && tile.n >= 8 * tile.part_n && tile.part_m * tile.part_n <= 128 && tile.k >= 8 &&
                items >= std::max(tile.k, tile.n) / 4 && 4 * items <= tile.k * std::min(tile.m, tile.n),
            "parts of {}x{} do not divide a {}x{}x{} tile", tile.part_m, tile.part_n, tile.m, tile.n, tile.k);
    require(local_bytes(tile) <= device.local_memory_bytes,
            "a {}x{}x{} tile needs {} bytes of local memory, and the device has {}", tile.m, tile.n, tile.k,
            local_bytes(tile), device.local_memory_bytes);

    const bool aligned = product.has_aligned_a(4);
    std::string macros =
        fmt::format("-DTILE_M={} -DTILE_N={} -DTILE_K={} -DITEM_M={} -DITEM_N={} -DA_ALIGNED={:d} -DPOINTWISE={:d}",
                    tile.m, tile.n, tile.k, tile.part_m, tile.part_n, aligned, aligned && product.is_pointwise(tile.k));
    if (const int64_t registers = request.tuned("registers", 0); registers != 0) {
        macros += fmt::format(" -cl-nv-maxrregcount={}", registers);
    }
    return {"product_tiled.cl", "product_tiled", macros, tile.m, tile.n, items, splits, {4, 4, tile.k}};
}

MainKernel blocked_kernel(const PlanRequest& request, const Product& /*product*/) {
    const int64_t vector = request.device.info().preferred_float_width >= 16 ? 16 : 8;
    const int64_t rows = request.tuned("tile_m", block_rows);
    const int64_t columns = request.tuned("tile_n", block_columns);
    const int64_t terms = request.tuned("tile_k", block_terms);
    require(std::min({rows, columns, terms}) > 0 && std::max({rows, columns, terms}) <= 256 && rows % strip_rows == 0 &&
                columns % (2 * vector) == 0,
            "a block of {}x{}x{} is not whole strips of {}x{}, up to 256 each way", rows, columns, terms, strip_rows,
            2 * vector);
    return {"product_blocked.cl",
            "product_blocked",
            fmt::format("-DTILE_M={} -DTILE_N={} -DTILE_K={} -DVECTOR={}", rows, columns, terms, vector),
            rows,
            columns,
            1,
            1,
            {.panel = 2 * vector}};
}

const Method tiled{"tiled", plan_with<tiled_kernel>,
                   [](const PlanRequest& request, const Product&) { return !indexing::is_cpu(request); },
                   tiled_tunables};

const Method blocked{"blocked",
                     [](const PlanRequest& request, const Product& product) {
                         require(indexing::is_cpu(request) || request.device.info().simulated,
                                 "it keeps whole blocks in private memory, which only a CPU has room for");
                         return plan_with<blocked_kernel>(request, product);
                     },
                     [](const PlanRequest&, const Product&) { return true; }, blocked_tunables};

}  // namespace aclbench::product
