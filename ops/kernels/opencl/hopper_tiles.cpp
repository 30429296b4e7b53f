#include "ops/kernels/opencl/hopper_tiles.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product_repack.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

/// In cycles of one compute unit, fitted to the tuning sweeps in configs/ on an H100.
namespace cycles {

/// For each result of a tile and each slice. For a share of that time the products read local memory, and nothing can
/// be written there.
constexpr double product = 0.0406;
constexpr double port = 0.468;
/// To write one row of a slice into local memory, in each way. A lone work-group waits longer for its registers.
constexpr double box = 1.0;
constexpr double copy = 1.86;
constexpr double unaligned = 6.77;
constexpr double alone = 1.3;
/// To bring that row from the cache.
constexpr double fabric = 2.32;
/// The least that a slice takes.
constexpr double latency = 287;
/// To start a tile, and to write each of its results. Only a share of that counts if another work-group keeps working.
constexpr double tile_start = 578;
constexpr double result = 0.0669;
constexpr double overlap = 0.796;
/// Before the first box can start.
constexpr double maps = 1200;
/// For a further launch, and for each element that it handles.
constexpr double launch = 4960;
constexpr double partial = 0.614;
constexpr double repacked_element = 0.32;
constexpr double packed_element = 1.1;

}  // namespace cycles

double row_cycles(Fetching::Way way, bool is_alone) {
    if (way == Fetching::Way::registers) {
        return cycles::unaligned * (is_alone ? cycles::alone : 1);
    }
    return way == Fetching::Way::boxes ? cycles::box : cycles::copy;
}

/// Of the launches before and after the main one.
double stage_cycles(const Product& p, const HopperChoice& choice, double units) {
    const auto launch = [&](bool exists, double elements, double each) {
        return exists ? cycles::launch + static_cast<double>(p.batches) * elements * each / units : 0;
    };
    const auto channels = static_cast<double>(p.channels);
    return launch(choice.a.is_staged, channels * p.images * p.y.in * p.x.in, cycles::repacked_element) +
           launch(choice.b.is_staged && !p.constant_b, channels * p.taps() * p.columns, cycles::packed_element) +
           launch(choice.splits > 1, static_cast<double>(p.rows()) * p.columns * choice.splits, cycles::partial);
}

double hopper_cycles(const Product& p, const HopperChoice& choice, int64_t all_slices, int64_t units) {
    const HopperTile& tile = choice.tile;
    const int64_t shares = p.batches * ceil_div(p.rows(), tile.m) * ceil_div(p.columns, tile.n) * choice.splits;
    const int64_t turns = ceil_div(shares, units);
    const bool is_alone = std::min(turns, tile.resident) == 1;
    const bool has_boxes = choice.a.way == Fetching::Way::boxes || choice.b.way == Fetching::Way::boxes;
    const double rows = choice.a.way == Fetching::Way::boxes ? std::min(tile.m, p.rows()) : tile.m;
    const double products = cycles::product * tile.m * tile.n;
    const double writing = row_cycles(choice.a.way, is_alone) * rows + row_cycles(choice.b.way, is_alone) * tile.n;
    const double slice = std::max({products, cycles::port * products + writing, cycles::fabric * (rows + tile.n)});
    const double slices = ceil_div(all_slices, choice.splits);
    const double ends = cycles::tile_start + cycles::result * tile.m * tile.n;
    const double of_unit = turns * (slices * slice + ends * (is_alone ? 1 : cycles::overlap));
    const double of_group = ceil_div(turns, tile.resident) * (slices * std::max(slice, cycles::latency) + ends);
    return std::max(of_unit, of_group) + (has_boxes ? cycles::maps : 0) + stage_cycles(p, choice, units);
}

}  // namespace

Registers Registers::of(const HopperTile& tile) {
    const int64_t sums = tile.m / tile.warp_groups * tile.n / 128;
    const int64_t all = std::min<int64_t>(512 / ((tile.warp_groups + 1) * tile.resident), 248) / 8 * 8;
    // Beside its sums, a work-item needs 48 registers and can use 64. One that fetches can use a window for each pass.
    const int64_t spare = (all * (tile.warp_groups + 1) - (72 + tile.m / 4)) / tile.warp_groups / 8 * 8;
    const int64_t to_multiply = std::max({all, sums + 48, std::min(sums + 64, spare)});
    return {all, all - (to_multiply - all) * tile.warp_groups, to_multiply};
}

int64_t stored_columns(const Product& product, const HopperTile& tile) {
    // Each block of an unaligned row has ends of its own, which are written singly.
    return !product.has_aligned_dst(chunk_lanes) && product.dst.layout.channel == 1 && tile.n > 64 ? 128 : 64;
}

int64_t room_for_stages(const Product& product, const HopperChoice& choice) {
    constexpr int64_t reserved_bytes = 1024;
    constexpr int64_t barrier_bytes = 16;
    const HopperTile& tile = choice.tile;
    const int64_t bytes = (hopper_local_bytes + reserved_bytes) / tile.resident / 1024 * 1024 - reserved_bytes -
                          tile.warp_groups * 128 * stored_columns(product, tile);
    return bytes / (128 * (tile.m + (choice.b.along_terms ? tile.n : round_up(tile.n, 64))) + barrier_bytes);
}

const std::vector<HopperTile>& usual_hopper_tiles() {
    static const std::vector<HopperTile> tiles{{64, 16, 1, 2},   {64, 32, 1, 3},   {64, 64, 1, 2},   {64, 96, 1, 2},
                                               {64, 128, 1, 2},  {64, 192, 1, 1},  {128, 32, 1, 2},  {128, 64, 1, 2},
                                               {128, 96, 1, 2},  {128, 128, 1, 2}, {128, 128, 2, 1}, {128, 160, 2, 1},
                                               {128, 192, 2, 1}, {128, 256, 2, 1}, {192, 128, 3, 1}, {192, 192, 3, 1},
                                               {256, 64, 2, 1},  {256, 96, 2, 1},  {256, 128, 2, 1}, {256, 160, 2, 1}};
    return tiles;
}

void require_possible(const HopperTile& tile) {
    require(tile.warp_groups >= 1 && tile.warp_groups <= 3 && tile.resident >= 1 && tile.resident <= 4,
            "it takes 1 to 3 warp groups and 1 to 4 resident work-groups, not {} and {}", tile.warp_groups,
            tile.resident);
    require(tile.m >= 64 && tile.m <= 256 && tile.m % (64 * tile.warp_groups) == 0 && tile.n >= 16 && tile.n <= 256 &&
                (tile.n == 16 || tile.n % 32 == 0),
            "{} warp groups do not divide a tile of {}x{}", tile.warp_groups, tile.m, tile.n);
    // The assembler wants room for one product in the registers that a work-item starts with.
    const Registers registers = Registers::of(tile);
    require(registers.all >= tile.n / 2 + 32 && registers.to_fetch >= 48 && registers.to_multiply <= 248,
            "{} tiles of {}x{} do not fit the registers", tile.resident, tile.m, tile.n);
}

HopperChoice choose_on_hopper(const Product& product, const DeviceInfo& device, const std::vector<HopperTile>& tiles,
                              const std::vector<Fetching>& ways_of_a, const std::vector<Fetching>& ways_of_b) {
    const int64_t slices = ceil_div(repacked_depth(product), hopper_slice_terms);
    HopperChoice best{tiles.front(), ways_of_a.front(), ways_of_b.front()};
    double least = INFINITY;
    const auto try_splits = [&](HopperChoice choice) {
        // With two stages, fetching cannot run ahead of the products.
        const double penalty = room_for_stages(product, choice) < 3 ? 2 : 1;
        for (const int64_t splits : {1, 2, 3, 4, 6, 8, 12, 16, 32}) {
            choice.splits = splits;
            const double time = penalty * hopper_cycles(product, choice, slices, device.compute_units);
            if (time < least && (splits == 1 || slices >= 2 * splits)) {
                least = time;
                best = choice;
            }
        }
    };
    for (const HopperTile& tile : tiles) {
        for (const Fetching& a : ways_of_a) {
            for (const Fetching& b : ways_of_b) {
                try_splits({tile, a, b});
            }
        }
    }
    return best;
}

}  // namespace aclbench::product
