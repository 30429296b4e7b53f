#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product.h"

namespace aclbench::product {
namespace {

/// In cycles: what a further launch costs, and how long a compute unit takes to write and read back a partial sum.
constexpr double launch_cycles = 4500;
constexpr double partial_sum_cycles = 0.25;
/// Shorter parts of a sum are all overhead.
constexpr int64_t shortest_part = 64;

double estimated_cycles(const Product& product, int64_t depth, int64_t units, const TileCost& cost, int64_t splits) {
    const Tile& tile = cost.tile;
    const int64_t groups =
        product.batches * ceil_div(product.rows(), tile.m) * ceil_div(product.columns, tile.n) * splits;
    const int64_t turns = ceil_div(groups, units);
    const double work = tile.m * tile.n * (round_up(ceil_div(depth, splits), tile.k) + cost.overhead_terms);
    const double cycles =
        work * std::max(1 / cost.lone_rate, turns == 1 ? 0 : round_up(turns, cost.together) / cost.rate);
    return cycles + split_sum_cycles(product, splits, units);
}

}  // namespace

double split_sum_cycles(const Product& product, int64_t splits, int64_t units) {
    const double sums = static_cast<double>(product.batches * product.rows()) * product.columns * splits;
    return splits == 1 ? 0 : launch_cycles + sums * partial_sum_cycles / units;
}

TileChoice choose_tile(const Product& product, int64_t depth, const DeviceInfo& device,
                       const std::vector<TileCost>& menu) {
    TileChoice best{menu.front().tile, 1, INFINITY};
    for (const TileCost& cost : menu) {
        for (const int64_t splits : {1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64}) {
            if (splits > 1 && depth / splits < shortest_part) {
                break;
            }
            const double cycles = estimated_cycles(product, depth, device.compute_units, cost, splits);
            if (cycles < best.cycles) {
                best = {cost.tile, splits, cycles};
            }
        }
    }
    return best;
}

TileChoice tuned_tile(const PlanRequest& request, const TileChoice& preferred) {
    const Tile& usual = preferred.tile;
    Tile tile{request.tuned("tile_m", usual.m),      request.tuned("tile_n", usual.n),
              request.tuned("tile_k", usual.k),      request.tuned("part_m", usual.part_m),
              request.tuned("part_n", usual.part_n), usual.teams};
    // The usual teams may not fit another tile.
    tile.teams = request.tuned("teams", tile == usual ? usual.teams : 1);
    require(tile.teams <= 16 && std::has_single_bit(static_cast<uint64_t>(tile.teams)) && tile.teams > 0,
            "teams is {}; it must be a power of two up to 16", tile.teams);
    for (const int64_t size : {tile.m, tile.n, tile.k, tile.part_m, tile.part_n}) {
        require(size >= 4 && size <= 256 && std::has_single_bit(static_cast<uint64_t>(size)),
                "a tile's size is {}; it must be a power of two from 4 to 256", size);
    }
    return {tile, request.tuned("splits", preferred.splits)};
}

}  // namespace aclbench::product
