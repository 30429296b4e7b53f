// The method for Hopper's tensor cores. See product_hopper.cl.

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product_repack.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

constexpr int64_t slice_terms = 64;

struct HopperTile {
    int64_t m, n;
    /// That multiply, in one work-group.
    int64_t warp_groups;
    /// Work-groups on one compute unit.
    int64_t resident;
};

struct HopperChoice {
    HopperTile tile;
    int64_t splits;
};

/// How the kernel finds its operands. An empty one is copied into the workspace first, in aligned chunks of terms.
struct Readings {
    std::optional<Contiguity> a, b;

    Contiguity of_a() const { return a.value_or(Contiguity{true, true}); }
    Contiguity of_b() const { return b.value_or(Contiguity{true, true}); }
};

/// A window with a border over a few dense channels, with each of its rows as one tap. Its x counts elements.
std::optional<Product> folded_at_border(const Product& given) {
    if (!given.has_runs_of_taps() || given.channels >= chunk_lanes * 4 || given.has_aligned_a(chunk_lanes)) {
        return std::nullopt;
    }
    Product product = given;
    const Slide& x = given.x;
    product.x = {x.in * given.channels, x.out, 1, x.stride * given.channels, 1, x.pad * given.channels};
    product.channels *= x.taps;
    product.a.layout.x = 1;
    return product;
}

Readings readings_of(const PlanRequest& request, const Product& product) {
    Readings readings;
    if (folded_at_border(product)) {
        readings.a = {true, false};
    } else if (product.has_aligned_a(chunk_lanes)) {
        readings.a = {true, true};
    } else if (product.has_aligned_rows_of_a(chunk_lanes)) {
        readings.a = {false, true};
    } else if (product.a.layout.channel == 1 && product.channels >= chunk_lanes &&
               request.tuned("realign", product.taps() * product.columns <= 256) != 0) {
        readings.a = {true, false};
    }
    const std::optional<Contiguity> b = product.has_one_tap() ? product.contiguity_of_b(chunk_lanes) : std::nullopt;
    if (b && (product.constant_b ? b->aligned && b->along_terms
                                 : b->aligned || request.tuned("pack", product.rows() > 256) == 0)) {
        readings.b = b;
    }
    return readings;
}

/// See product_results.cl.
struct Storing {
    const char* form;
    int64_t items, columns;
};

Storing storing_of(const Product& product, const HopperTile& tile) {
    if (product.has_aligned_dst(chunk_lanes)) {
        return {"ALIGNED_ROWS", 32, 64};
    }
    if (product.dst.layout.channel == 1) {  // Each further block of a row would have ends of its own.
        return {"UNALIGNED_ROWS", 32, tile.n > 64 ? 128 : 64};
    }
    return {"ALONG_COLUMNS", 128, 64};
}

/// Each work-item starts with `all`. Those that fetch may hand some to those that multiply.
struct Registers {
    int64_t all, to_fetch, to_multiply;
};

Registers registers_of(const HopperTile& tile) {
    const int64_t sums = tile.m / tile.warp_groups * tile.n / 128;
    const int64_t all = std::min<int64_t>(512 / ((tile.warp_groups + 1) * tile.resident), 248) / 8 * 8;
    const int64_t spare = (all * (tile.warp_groups + 1) - (72 + tile.m / 4)) / tile.warp_groups / 8 * 8;
    const int64_t to_multiply = std::max({all, round_up(sums + 48, 8), std::min(sums + 64, spare)});
    return {all, all - (to_multiply - all) * tile.warp_groups, to_multiply};
}

/// How many slices fit the work-group's share of local memory.
int64_t room_for_stages(const Product& product, const Readings& readings, const HopperTile& tile) {
    constexpr int64_t reserved_bytes = 1024;
    constexpr int64_t barrier_bytes = 16;
    const int64_t bytes = (hopper_local_bytes + reserved_bytes) / tile.resident / 1024 * 1024 - reserved_bytes -
                          tile.warp_groups * 128 * storing_of(product, tile).columns;
    return bytes / (128 * (tile.m + (readings.of_b().along_terms ? tile.n : round_up(tile.n, 64))) + barrier_bytes);
}

HopperChoice usual_hopper_choice(const DeviceInfo& /*device*/, const Product& product, const Readings& /*readings*/) {
    return {{product.rows() > 64 ? 128 : 64, product.columns > 64 ? 128 : 64, product.rows() > 64 ? 2 : 1, 1}, 1};
}

HopperTile tuned_hopper_tile(const PlanRequest& request, const HopperTile& usual) {
    const HopperTile tile{request.tuned("tile_m", usual.m), request.tuned("tile_n", usual.n),
                          request.tuned("warp_groups", usual.warp_groups), request.tuned("resident", usual.resident)};
    require(tile.warp_groups >= 1 && tile.warp_groups <= 3 && tile.resident >= 1 && tile.resident <= 4,
            "it takes 1 to 3 warp groups and 1 to 4 resident work-groups, not {} and {}", tile.warp_groups,
            tile.resident);
    require(tile.m >= 64 && tile.m <= 256 && tile.m % (64 * tile.warp_groups) == 0 && tile.n >= 16 && tile.n <= 256 &&
                (tile.n == 16 || tile.n % 32 == 0),
            "{} warp groups do not divide a tile of {}x{}", tile.warp_groups, tile.m, tile.n);
    const Registers registers = registers_of(tile);
    require(registers.all >= tile.n / 2 + 32 && registers.to_fetch >= 48 && registers.to_multiply <= 248,
            "{} tiles of {}x{} do not fit the registers", tile.resident, tile.m, tile.n);
    return tile;
}

/// Whether a is a matrix with evenly spaced rows, which the copy engine needs.
bool is_plain_matrix(const Product& product, bool along_terms) {
    const Layout& at = product.a.layout;
    return product.has_one_tap() && product.x.stride == 1 &&
           (product.y.out == 1 || (product.y.stride == 1 && at.y == product.x.out * at.x)) &&
           (product.images == 1 || at.image == product.y.out * product.x.out * at.x) &&
           (along_terms ? at.x > 0 && at.x % chunk_lanes == 0 : at.channel > 0);
}

}  // namespace

void multiply_on_hopper(PlanBuilder& builder, const PlanRequest& request, const Product& given) {
    require_tensor_cores(request.device, given.dtype);
    require_hopper(request.device);
    const DeviceInfo& device = request.device.info();
    const Readings readings = readings_of(request, given);
    const HopperChoice usual = usual_hopper_choice(device, given, readings);
    const HopperTile tile = tuned_hopper_tile(request, usual.tile);
    const int64_t room = room_for_stages(given, readings, tile);
    const int64_t stages = request.tuned("stages", std::clamp<int64_t>(room, 2, 16));
    require(stages >= 2 && stages <= room, "{} stages of {} tiles of {}x{} do not fit local memory", stages,
            tile.resident, tile.m, tile.n);

    const std::optional<Product> folded = folded_at_border(given);
    const Product product =
        readings.a ? folded.value_or(given) : repacked(builder, given, request.problem.tensors[0].span);
    const Registers registers = registers_of(tile);
    const Storing storing = storing_of(product, tile);
    const bool boxes = request.tuned("boxes", 1) != 0;
    const std::string macros = fmt::format(
        "-DWATCH={} -DHOPPER=1 -DTILE_M={} -DTILE_N={} -DWARP_GROUPS={} -DSTAGES={} -DREGISTERS={} "
        "-DFETCH_REGISTERS={} "
        "-DMULTIPLY_REGISTERS={} -DAT_ONCE={} -DONE_TAP={:d} -DA_ALONG_TERMS={:d} -DA_ALIGNED={:d} "
        "-DB_ALONG_TERMS={:d} -DB_ALIGNED={:d} -DCLAMPS={:d} -DSTORE_FORM={} -DSTORE_ITEMS={} -DSTORE_M={} -DSTORE_N={}"
        " -DFOLDED={:d} -DA_BOXED={:d} -DB_BOXED={:d}",
        request.tuned("watch", 0), tile.m, tile.n, tile.warp_groups, stages, registers.all, registers.to_fetch,
        registers.to_multiply, registers.to_fetch >= 120 ? 8 : 4, product.has_one_tap() && !folded,
        readings.of_a().along_terms, readings.of_a().aligned, readings.of_b().along_terms, readings.of_b().aligned,
        product.lowest > -INFINITY || product.highest < INFINITY, storing.form, storing.items, storing.items / 2,
        storing.columns, folded.has_value(),
        boxes && readings.of_a().aligned && is_plain_matrix(product, readings.of_a().along_terms),
        boxes && readings.of_b().aligned &&
            (!readings.b || std::min(product.b.layout.image, product.b.layout.channel) > 0));
    // With few tiles across, all of b stays in the cache anyway.
    const int64_t band = ceil_div(product.columns, tile.n) > 12 ? 1024 / tile.m : 1;
    builder.multiply(product, {{"chunks.cl", "tensor_cores.cl", "hopper.cl", "hopper_copies.cl", "product_results.cl",
                                "product_hopper.cl"},
                               "product_hopper",
                               macros,
                               tile.m,
                               tile.n,
                               128 * (tile.warp_groups + 1),
                               request.tuned("splits", usual.splits),
                               {chunk_lanes, chunk_lanes, slice_terms, 1, true, readings.b.has_value()},
                               device.compute_units * tile.resident,
                               request.tuned("band", band),
                               64});
}

namespace {

LaunchPlan plan_hopper(const PlanRequest& request, const Product& product) {
    PlanBuilder builder(request, product);
    multiply_on_hopper(builder, request, product);
    return builder.finish();
}

std::vector<Tunable> hopper_tunables(const PlanRequest& request, const Product& product) {
    using indexing::tunable;
    const auto [tile, splits] = usual_hopper_choice(request.device.info(), product, readings_of(request, product));
    return {tunable("tile_m", tile.m, {64, 128, 192, 256}),
            tunable("tile_n", tile.n, {16, 32, 64, 96, 128, 160, 192, 256}),
            tunable("warp_groups", tile.warp_groups, {1, 2, 3}), tunable("resident", tile.resident, {1, 2, 3}),
            tunable("splits", splits, {1, 2, 3, 4, 6, 8, 16})};
}

}  // namespace

const Method hopper{"hopper", plan_hopper, [](const PlanRequest&, const Product&) { return true; }, hopper_tunables};

}  // namespace aclbench::product
