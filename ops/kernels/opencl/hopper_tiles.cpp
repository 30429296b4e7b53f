#include "ops/kernels/opencl/hopper_tiles.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product_repack.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

/// In cycles of one compute unit, fitted to the tuning sweeps in configs/ on an H100.
namespace cycles {

/// `product` is for each result of a tile and each slice. For the share `port` of that time, the tensor cores read
/// local memory, and nothing can be written there.
constexpr double product = 0.0375;
constexpr double port = 0.503;
/// To write one row of a slice into local memory, in each way of fetching. The way through registers takes `alone`
/// times as long if the work-group has the unit to itself.
constexpr double box = 1.0;
constexpr double copy = 2.27;
constexpr double unaligned = 6.88;
constexpr double alone = 1.18;
/// To bring that row from the cache, for one unit alone and when all ask at once.
constexpr double fabric = 2.08;
constexpr double shared_fabric = 2.43;
/// For each byte of the tensors. Tensors that fit the cache take half as long.
constexpr double memory = 0.0873;
/// The fetchers' own instructions: for a slice, for each row that they copy with and without a window, and to find each
/// row at the start of a tile.
constexpr double fetch = 190;
constexpr double window_row = 3.19;
constexpr double plain_row = 0.507;
constexpr double set_up_row = 3.7;
/// If b lies along its columns, it is fetched in panels of 64. A tile that ends within a panel costs this many times as
/// much as one that fills it.
constexpr double cut_panel = 1.5;
/// The shortest time in which the slices can go once round the ring of stages.
constexpr double round_trip = 1650;
/// To start a tile, and to write each of its results. Only the share `overlap` of that counts if another work-group
/// keeps the unit busy, and the rows of dst are aligned.
constexpr double tile_start = 523;
constexpr double result = 0.0826;
constexpr double unaligned_result = 0.1;
constexpr double overlap = 0.901;
/// To make the copy engine's maps, before the first box can start. It holds up the other operand too if work-items
/// fetch that.
constexpr double maps = 1000;
constexpr double maps_beside_copies = 1490;
/// For a further launch, and for each element that it handles.
constexpr double launch = 6370;
constexpr double partial = 0.547;
constexpr double repacked_element = 0.24;
constexpr double packed_element = 1.1;

}  // namespace cycles

int64_t slice_count(const Product& product) {
    return ceil_div(repacked_depth(product), hopper_slice_terms);
}

double row_cycles(Fetching::Way way, bool is_alone) {
    if (way == Fetching::Way::registers) {
        return cycles::unaligned * (is_alone ? cycles::alone : 1);
    }
    return way == Fetching::Way::boxes ? cycles::box : cycles::copy;
}

/// The time of the launches before and after the main one.
double stage_cycles(const Product& p, const HopperChoice& choice, double units) {
    const auto launch = [&](bool exists, double elements, double each) {
        return exists ? cycles::launch + static_cast<double>(p.batches) * elements * each / units : 0;
    };
    const auto channels = static_cast<double>(p.channels);
    return launch(choice.a.is_staged, channels * p.images * p.y.in * p.x.in, cycles::repacked_element) +
           launch(choice.b.is_staged && !p.constant_b, channels * p.taps() * p.columns, cycles::packed_element) +
           launch(choice.splits > 1, static_cast<double>(p.rows()) * p.columns * choice.splits, cycles::partial);
}

/// The least time in which all units together can move the tensors.
double memory_cycles(const Product& p, double units) {
    constexpr double cached_bytes = 36e6;
    const double bytes =
        2.0 * p.batches *
        (1.0 * p.channels * (p.images * p.y.in * p.x.in + p.taps() * p.columns) + 1.0 * p.rows() * p.columns);
    return bytes * (bytes > cached_bytes ? 1 : 0.5) * cycles::memory / units;
}

/// The time that the fetchers' own instructions take for one tile.
double fetcher_cycles(const Product& p, const HopperChoice& choice, double slices, double columns) {
    using Way = Fetching::Way;
    const double row = p.has_one_tap() ? cycles::plain_row : cycles::window_row;
    const double slice = cycles::fetch + (choice.a.way == Way::copies ? row * choice.tile.m : 0) +
                         (choice.b.way == Way::copies ? cycles::plain_row * columns : 0);
    return slices * slice + (choice.a.way == Way::boxes ? 0 : cycles::set_up_row * choice.tile.m);
}

double hopper_cycles(const Product& p, const HopperChoice& choice, int64_t stages, int64_t units) {
    const HopperTile& tile = choice.tile;
    const int64_t shares = p.batches * ceil_div(p.rows(), tile.m) * ceil_div(p.columns, tile.n) * choice.splits;
    const int64_t turns = ceil_div(shares, units);
    const bool is_alone = std::min(turns, tile.resident) == 1;
    const double rows = choice.a.way == Fetching::Way::boxes ? std::min(tile.m, p.rows()) : tile.m;
    const double columns = choice.b.along_terms || tile.n % 64 == 0 ? tile.n : cycles::cut_panel * round_up(tile.n, 64);
    const double products = cycles::product * tile.m * tile.n;
    const double writing = row_cycles(choice.a.way, is_alone) * rows + row_cycles(choice.b.way, is_alone) * columns;
    const double slice = std::max({products, cycles::port * products + writing, cycles::fabric * (rows + columns)});
    const double slices = ceil_div(slice_count(p), choice.splits);
    const double unaligned_columns = p.has_aligned_dst(chunk_lanes) ? 0 : round_up(tile.n, stored_columns(p, tile));
    const double ends =
        cycles::tile_start + tile.m * (cycles::result * tile.n + cycles::unaligned_result * unaligned_columns);

    const double of_unit = turns * (slices * slice + ends * (is_alone || unaligned_columns > 0 ? 1 : cycles::overlap));
    const double rounds = ceil_div(turns, tile.resident);
    const double of_group = rounds * (slices * std::max(slice, cycles::round_trip / (stages - 1)) + ends);
    const double of_fetchers = rounds * fetcher_cycles(p, choice, slices, columns) + ends;
    const double of_cache = shares * slices * (rows + columns) * cycles::shared_fabric / units;
    // Limits that lie close together cost more than the largest alone.
    const double limited = std::pow(std::pow(std::max({of_unit, of_group, of_fetchers}), 6) + std::pow(of_cache, 6) +
                                        std::pow(memory_cycles(p, units), 6),
                                    1.0 / 6);
    const bool is_a_boxed = choice.a.way == Fetching::Way::boxes;
    const bool is_b_boxed = choice.b.way == Fetching::Way::boxes;
    const double maps = is_a_boxed != is_b_boxed ? cycles::maps_beside_copies : is_a_boxed ? cycles::maps : 0;
    return limited + maps + stage_cycles(p, choice, units);
}

/// Fetchers with too few registers spill what they hold, and take several times as long.
bool has_registers_for(const HopperTile& tile, const Fetching& operand, int64_t lines) {
    return operand.way != Fetching::Way::registers || lines <= 64 ||
           (lines <= 192 && Registers::of(tile).to_fetch >= 80 + lines / 4);
}

}  // namespace

Registers Registers::of(const HopperTile& tile) {
    const int64_t sums = tile.m / tile.warp_groups * tile.n / 128;
    const int64_t all = std::min<int64_t>(512 / ((tile.warp_groups + 1) * tile.resident), 248) / 8 * 8;
    // Beside its sums, a work-item that multiplies needs 48 registers and can use 64. One that fetches can use 72, and
    // 4 more for every 16 rows of the tile.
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
    const int64_t columns = choice.b.along_terms ? tile.n : round_up(tile.n, 64);
    return std::min<int64_t>(bytes / (128 * (tile.m + columns) + barrier_bytes), 16);
}

const std::vector<HopperTile>& usual_hopper_tiles() {
    static const std::vector<HopperTile> tiles{
        {64, 16, 1, 2},   {64, 32, 1, 3},   {64, 64, 1, 1},   {64, 64, 1, 2},   {64, 96, 1, 2},   {64, 128, 1, 1},
        {64, 128, 1, 2},  {64, 192, 1, 1},  {64, 256, 1, 1},  {128, 32, 1, 2},  {128, 64, 1, 2},  {128, 96, 1, 2},
        {128, 128, 1, 2}, {128, 128, 2, 1}, {128, 160, 2, 1}, {128, 192, 2, 1}, {128, 256, 2, 1}, {192, 64, 3, 1},
        {192, 128, 3, 1}, {192, 192, 3, 1}, {256, 64, 2, 1},  {256, 96, 2, 1},  {256, 128, 2, 1}, {256, 160, 2, 1}};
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
    HopperChoice best{tiles.front(), ways_of_a.front(), ways_of_b.front()};
    double least = INFINITY;
    const auto try_splits = [&](HopperChoice choice) {
        const HopperTile& tile = choice.tile;
        const int64_t stages = room_for_stages(product, choice);
        const bool spills = !has_registers_for(tile, choice.a, tile.m) || !has_registers_for(tile, choice.b, tile.n);
        for (const int64_t splits : {1, 2, 3, 4, 6, 8, 12, 16, 32}) {
            if (stages < 2 || (splits > 1 && slice_count(product) < 2 * splits)) {
                break;
            }
            choice.splits = splits;
            const double time = hopper_cycles(product, choice, stages, device.compute_units) * (spills ? 3 : 1);
            if (time < least) {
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
