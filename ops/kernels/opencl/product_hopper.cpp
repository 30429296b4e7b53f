// The method for Hopper's tensor cores. See product_hopper.cl.

#include <algorithm>
#include <cstdlib>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/hopper_tiles.h"
#include "ops/kernels/opencl/product_repack.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

using Way = Fetching::Way;

/// The assemblers of older drivers take the strides in the copy engine's maps in other units.
bool has_sound_maps(const DeviceInfo& device) {
    return std::strtol(device.driver.c_str(), nullptr, 10) >= 560;
}

/// A window over a few dense, unaligned channels is read with each of its rows as one tap, even if it has a border.
bool folds_at_border(const Product& product) {
    return product.has_runs_of_taps() && product.channels < 4 * chunk_lanes && !product.has_aligned_a(chunk_lanes);
}

/// The product with each row of the window as one tap. Its x counts elements instead of pixels.
Product folded_at_border(Product product) {
    const Slide x = product.x;
    product.x = {x.in * product.channels, x.out, 1, x.stride * product.channels, 1, x.pad * product.channels};
    product.channels *= x.taps;
    product.a.layout.x = 1;
    return product;
}

/// Whether a's rows are evenly spaced, which the copy engine needs.
bool is_plain_matrix(const Product& product, bool along_terms) {
    const Layout& at = product.a.layout;
    return product.has_one_tap() && product.x.stride == 1 &&
           (product.y.out == 1 || (product.y.stride == 1 && at.y == product.x.out * at.x)) &&
           (product.images == 1 || at.image == product.y.out * product.x.out * at.x) &&
           (along_terms ? at.x > 0 && at.x % chunk_lanes == 0 : at.channel > 0);
}

/// Collects the ways in which one operand can be fetched.
class Ways {
public:
    /// The tunable `boxes` says when to use the copy engine: 0 never, 1 where it should pay, and 2 wherever it can.
    explicit Ways(const PlanRequest& request)
        : boxes_(has_sound_maps(request.device.info()) ? request.tuned("boxes", 1) : 0) {}

    void add_unaligned(bool along_terms) { all_.push_back({Way::registers, along_terms}); }
    void add_aligned(bool along_terms, bool is_matrix, bool is_staged = false) {
        if (is_matrix && boxes_ > 0) {
            all_.push_back({Way::boxes, along_terms, is_staged});
        }
        if (!is_matrix || boxes_ < 2) {
            all_.push_back({Way::copies, along_terms, is_staged});
        }
    }
    const std::vector<Fetching>& all() const { return all_; }

private:
    int64_t boxes_;
    std::vector<Fetching> all_;
};

Ways ways_of_a(const PlanRequest& request, const Product& product) {
    Ways ways(request);
    if (folds_at_border(product)) {
        ways.add_unaligned(true);
    } else if (const bool along_terms = product.has_aligned_a(chunk_lanes);
               along_terms || product.has_aligned_rows_of_a(chunk_lanes)) {
        ways.add_aligned(along_terms, is_plain_matrix(product, along_terms));
    } else {
        if (product.a.layout.channel == 1 && product.channels >= chunk_lanes) {
            ways.add_unaligned(true);
        }
        const bool is_dense = product.has_one_tap() && product.x.stride == 1 && product.y.stride == 1 &&
                              product.x.in == product.x.out && product.y.in == product.y.out;
        ways.add_aligned(true, is_dense, true);
    }
    return ways;
}

Ways ways_of_b(const PlanRequest& request, const Product& product) {
    Ways ways(request);
    const Layout& at = product.b.layout;
    const std::optional<Contiguity> b = product.contiguity_of_b(chunk_lanes);
    if (b && b->aligned && (b->along_terms || !product.constant_b)) {
        ways.add_aligned(b->along_terms, std::min(at.image, at.channel) > 0);
        return ways;
    }
    if (b && !product.constant_b) {
        ways.add_unaligned(b->along_terms);
    }
    ways.add_aligned(true, true, true);
    return ways;
}

HopperChoice choice_among(const PlanRequest& request, const Product& product, const std::vector<HopperTile>& tiles) {
    return choose_on_hopper(folds_at_border(product) ? folded_at_border(product) : product, request.device.info(),
                            tiles, ways_of_a(request, product).all(), ways_of_b(request, product).all());
}

HopperChoice tuned_choice(const PlanRequest& request, const Product& product) {
    const HopperChoice usual = choice_among(request, product, usual_hopper_tiles());
    const HopperTile tile{request.tuned("tile_m", usual.tile.m), request.tuned("tile_n", usual.tile.n),
                          request.tuned("warp_groups", usual.tile.warp_groups),
                          request.tuned("resident", usual.tile.resident)};
    require_possible(tile);
    HopperChoice choice = tile == usual.tile ? usual : choice_among(request, product, {tile});
    choice.splits = request.tuned("splits", usual.splits);
    return choice;
}

std::string fetching_macros(char operand, const Fetching& fetching) {
    return fmt::format("-D{0}_ALONG_TERMS={1:d} -D{0}_ALIGNED={2:d} -D{0}_BOXED={3:d}", operand, fetching.along_terms,
                       fetching.way != Way::registers, fetching.way == Way::boxes);
}

/// A warp writes its own rows. Columns are written by a whole warp group, which makes their runs longer.
std::string storing_macros(const Product& product, const HopperTile& tile) {
    const bool has_rows = product.dst.layout.channel == 1;
    const char* unaligned = has_rows ? "UNALIGNED_ROWS" : "ALONG_COLUMNS";
    return fmt::format("-DSTORE_FORM={} -DSTORE_ITEMS={} -DSTORE_M={} -DSTORE_N={} -DCLAMPS={:d}",
                       product.has_aligned_dst(chunk_lanes) ? "ALIGNED_ROWS" : unaligned, has_rows ? 32 : 128,
                       has_rows ? 16 : 64, stored_columns(product, tile),
                       product.lowest > -INFINITY || product.highest < INFINITY);
}

std::string tile_macros(const HopperTile& tile, int64_t stages) {
    const Registers registers = Registers::of(tile);
    return fmt::format(
        "-DTILE_M={} -DTILE_N={} -DWARP_GROUPS={} -DSTAGES={} -DREGISTERS={} -DFETCH_REGISTERS={} "
        "-DMULTIPLY_REGISTERS={} -DAT_ONCE={}",
        tile.m, tile.n, tile.warp_groups, stages, registers.all, registers.to_fetch, registers.to_multiply,
        registers.to_fetch >= 120 ? 8 : 4);
}

LaunchPlan plan_hopper(const PlanRequest& request, const Product& product) {
    PlanBuilder builder(request, product);
    multiply_on_hopper(builder, request, product);
    return builder.finish();
}

std::vector<Tunable> hopper_tunables(const PlanRequest& request, const Product& product) {
    using indexing::tunable;
    const HopperChoice usual = choice_among(request, product, usual_hopper_tiles());
    return {tunable("tile_m", usual.tile.m, {64, 128, 192, 256}),
            tunable("tile_n", usual.tile.n, {16, 32, 64, 96, 128, 160, 192, 256}),
            tunable("warp_groups", usual.tile.warp_groups, {1, 2, 3}),
            tunable("resident", usual.tile.resident, {1, 2, 3}),
            tunable("splits", usual.splits, {1, 2, 3, 4, 6, 8, 16}),
            {"boxes", {1, 0, 2}}};
}

}  // namespace

void multiply_on_hopper(PlanBuilder& builder, const PlanRequest& request, const Product& given) {
    require_hopper(request.device);
    require_tensor_cores(request.device, given.dtype);
    const HopperChoice choice = tuned_choice(request, given);
    const HopperTile& tile = choice.tile;
    const int64_t stages = room_for_stages(given, choice);
    require(stages >= 2, "{} tiles of {}x{} do not fit local memory", tile.resident, tile.m, tile.n);

    const int64_t most_groups = request.device.info().compute_units * tile.resident;
    constexpr int64_t words_of_maps = 64;
    const bool folds = folds_at_border(given);
    const Product product = folds                ? folded_at_border(given)
                            : choice.a.is_staged ? repacked(builder, given, request.problem.tensors[0].span)
                                                 : given;
    builder.multiply(product, {.files = {"chunks.cl", "tensor_cores.cl", "hopper.cl", "hopper_copies.cl",
                                         "product_results.cl", "product_hopper.cl"},
                               .entry = "product_hopper",
                               .macros = fmt::format("-DHOPPER=1 -DFOLDED={:d} -DONE_TAP={:d} {} {} {} {}", folds,
                                                     product.has_one_tap() && !folds, tile_macros(tile, stages),
                                                     fetching_macros('A', choice.a), fetching_macros('B', choice.b),
                                                     storing_macros(product, tile)),
                               .tile_m = tile.m,
                               .tile_n = tile.n,
                               .group = 128 * (tile.warp_groups + 1),
                               .splits = choice.splits,
                               .packing = {.channel_lanes = chunk_lanes,
                                           .column_lanes = chunk_lanes,
                                           .slice = hopper_slice_terms,
                                           .panel = 1,
                                           .stored = true,
                                           .in_place = !choice.b.is_staged},
                               .most_groups = most_groups,
                               // With few tiles across, all of b stays in the cache anyway.
                               .band = ceil_div(product.columns, tile.n) > 12 ? 1024 / tile.m : 1,
                               .own_offset = builder.reserve(most_groups * words_of_maps, 4)});
}

const Method hopper{"hopper", plan_hopper, [](const PlanRequest&, const Product&) { return true; }, hopper_tunables};

}  // namespace aclbench::product
