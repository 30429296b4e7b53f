// The methods in plain OpenCL C 1.2: one shaped for GPUs and one for CPUs.

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product.h"

namespace aclbench::product {
namespace {

using indexing::tunable;

int64_t work_items(const Tile& tile) {
    return tile.m / tile.part_m * (tile.n / tile.part_n) * tile.teams;
}

int64_t local_bytes(const Tile& tile) {
    return std::max(2 * tile.k * (tile.m + tile.n + 8) * 4, tile.teams > 1 ? 64 * work_items(tile) : 0) + 12 * tile.m;
}

constexpr Tile smallest_tile{32, 32, 8, 4, 4};

bool has_room_for(const Tile& tile, const DeviceInfo& device) {
    return work_items(tile) == indexing::group_size(device, work_items(tile)) &&
           local_bytes(tile) <= device.local_memory_bytes;
}

/// Where the device has room for no tile, a work-group takes one row.
bool takes_single_rows(const PlanRequest& request) {
    return !has_room_for(smallest_tile, request.device.info()) && !request.tuning.has("tile_m");
}

/// How the kernel reads b where it lies, or empty if b is to be packed. Packing pays if b is constant, or if it is
/// large and unaligned and there are many rows.
std::optional<Contiguity> reading_of_b(const Product& product, const Tile& tile) {
    std::optional<Contiguity> b = product.contiguity_of_b(4);
    if (product.dtype != DType::f32 || !b) {
        return std::nullopt;
    }
    b->aligned &= product.channels % tile.k == 0;
    const bool is_large = product.rows() >= 1024 && product.columns * product.channels >= 1 << 18;
    const bool is_as_packed = b->aligned && !b->along_terms;
    return is_as_packed || (!product.constant_b && (b->aligned || !is_large)) ? b : std::nullopt;
}

std::vector<Tunable> tiled_tunables(const PlanRequest& request, const Product& product) {
    if (takes_single_rows(request)) {
        return thin_tunables(request, product);
    }
    const auto [tile, splits, cycles] = usual_tiled_choice(request.device.info(), product);
    return {tunable("tile_m", tile.m, {16, 32, 64, 128}),     tunable("tile_n", tile.n, {32, 64, 128}),
            tunable("tile_k", tile.k, {8, 16, 32, 64}),       tunable("teams", tile.teams, {1, 2, 4, 8}),
            tunable("part_m", tile.part_m, {4, 8, 16}),       tunable("part_n", tile.part_n, {4, 8, 16}),
            tunable("splits", splits, {1, 2, 3, 4, 6, 8, 16})};
}

constexpr int64_t strip_rows = 6;
constexpr int64_t block_rows = 24;
constexpr int64_t block_columns = 128;
constexpr int64_t block_terms = 128;

std::vector<Tunable> blocked_tunables(const PlanRequest& /*request*/, const Product& /*product*/) {
    return {tunable("tile_m", block_rows, {6, 12, 24, 48}), tunable("tile_n", block_columns, {32, 64, 128, 256}),
            tunable("tile_k", block_terms, {64, 128, 256})};
}

/// The plan of a method that is one main kernel.
template <MainKernel (*KernelFor)(const PlanRequest&, const Product&)>
LaunchPlan plan_with(const PlanRequest& request, const Product& product) {
    PlanBuilder builder(request, product);
    builder.multiply(product, KernelFor(request, product));
    return builder.finish();
}

}  // namespace

TileChoice usual_tiled_choice(const DeviceInfo& device, const Product& product) {
    std::vector<TileCost> menu{{smallest_tile, 51, 14, 7}};
    const auto offer = [&](const TileCost& cost) {
        if (has_room_for(cost.tile, device)) {
            menu.push_back(cost);
        }
    };
    if (device.kind == DeviceInfo::Kind::gpu && !device.simulated) {
        offer({{16, 32, 64, 4, 4, 8}, 42, 31, 90});
        offer({{16, 64, 32, 4, 4, 4}, 46, 37, 41});
        offer({{32, 32, 16, 4, 4, 2}, 55, 32, 14});
        offer({{32, 32, 32, 4, 4, 4}, 52, 43, 38});
        offer({{32, 64, 32, 4, 4, 2}, 62, 49, 28});
        offer({{64, 64, 16, 4, 4}, 67, 54, 14});
        if (indexing::has_many_registers(device)) {
            offer({{32, 128, 16, 4, 8}, 77, 48, 10, 3});
            offer({{64, 64, 8, 8, 8}, 93, 37, 17, 2});
            offer({{64, 128, 8, 8, 8}, 98, 73, 16});
            offer({{128, 64, 8, 8, 8}, 92, 70, 16});
            offer({{128, 128, 8, 8, 16}, 100, 82, 20, 2});
        }
    }
    return choose_tile(product, product.depth(4), device, menu);
}

MainKernel tiled_kernel(const PlanRequest& request, const Product& product) {
    if (takes_single_rows(request)) {
        return thin_kernel(request, product);
    }
    const DeviceInfo& device = request.device.info();
    const auto [tile, splits, cycles] = tuned_tile(request, usual_tiled_choice(device, product));
    const int64_t items = work_items(tile);
    require(tile.m >= 4 * tile.part_m && tile.n >= 8 * tile.part_n && tile.part_m * tile.part_n <= 128 && tile.k >= 8 &&
                items >= std::max({tile.k, tile.m, tile.n}) / 4,
            "parts of {}x{} do not divide a {}x{}x{} tile", tile.part_m, tile.part_n, tile.m, tile.n, tile.k);
    require(tile.k % (2 * tile.teams) == 0, "tile_k is {}; it must be a multiple of twice the {} teams", tile.k,
            tile.teams);
    require(local_bytes(tile) <= device.local_memory_bytes,
            "a {}x{}x{} tile needs {} bytes of local memory, and the device has {}", tile.m, tile.n, tile.k,
            local_bytes(tile), device.local_memory_bytes);

    const bool aligned = product.has_aligned_a(4);
    const bool a_along_rows = !aligned && product.has_aligned_rows_of_a(4) && product.is_pointwise(tile.k);
    const std::optional<Contiguity> b = reading_of_b(product, tile);
    const std::string macros = fmt::format(
        "-DTILE_M={} -DTILE_N={} -DTILE_K={} -DITEM_M={} -DITEM_N={} -DTEAMS={} -DA_ALONG_TERMS={:d} -DA_ALIGNED={:d} "
        "-DONE_TAP={:d} -DPOINTWISE={:d} -DB_ALONG_TERMS={:d} -DB_ALIGNED={:d} -DDST_ALONG_ROWS={:d}",
        tile.m, tile.n, tile.k, tile.part_m, tile.part_n, tile.teams, !a_along_rows, aligned, product.has_one_tap(),
        aligned && product.is_pointwise(tile.k), b && b->along_terms, !b || b->aligned,
        product.has_aligned_rows_of_dst(4));
    return {{"product_tiled.cl"},
            "product_tiled",
            macros,
            tile.m,
            tile.n,
            items,
            splits,
            {.channel_lanes = 4, .slice = tile.k, .in_place = b.has_value()}};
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
    return {{"product_blocked.cl"},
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
