// The method for f32 on Hopper's tensor cores. See product_bf16x6.cl.

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

constexpr int64_t bf16x6_tile_m = 128;
constexpr int64_t bf16x6_slice = 64;
/// Three bf16 for each f32.
constexpr int64_t split_element_bytes = 6;

struct Bf16x6Choice {
    int64_t tile_n, splits;
    bool swaps;
    double cycles;
};

/// In cycles of one compute unit, fitted to the tuning sweeps in configs/ on Hopper.
namespace bf16x6_cost {

/// A slice takes `slice`, and `slice_column` for each column of the tile. If a is read in single elements, the
/// `gathered` figures apply.
constexpr double slice = 1330;
constexpr double slice_column = 17.1;
constexpr double gathered_slice = 2030;
constexpr double gathered_slice_column = 22.2;
/// To start and store a tile.
constexpr double tile = 330;
constexpr double tile_column = 27.6;
/// How much later than `tiled` the first results come.
constexpr double start = 1500;
/// For the launch that splits b, and for each element of b.
constexpr double launch = 5560;
constexpr double element = 0.89;

}  // namespace bf16x6_cost

double bf16x6_cycles(const Product& p, int64_t tile_n, int64_t splits, int64_t units) {
    namespace cost = bf16x6_cost;
    const int64_t slices = ceil_div(p.depth(4), bf16x6_slice);
    const int64_t shares = p.batches * ceil_div(p.rows(), bf16x6_tile_m) * ceil_div(p.columns, tile_n) * splits;
    const double slice = p.has_aligned_a(4) || p.has_aligned_rows_of_a(2)
                             ? cost::slice + cost::slice_column * tile_n
                             : cost::gathered_slice + cost::gathered_slice_column * tile_n;
    const double share = ceil_div(slices, splits) * slice + cost::tile + cost::tile_column * tile_n;
    const double elements_of_b = static_cast<double>(p.batches * slices) * bf16x6_slice * round_up(p.columns, tile_n);
    return cost::start + ceil_div(shares, units) * share + split_sum_cycles(p, splits, units) +
           (p.constant_b ? 0 : cost::launch + elements_of_b * cost::element / units);
}

/// Splitting b takes a pass through memory, so a matmul may be better off with its smaller operand as b. Only a
/// convolution is grouped, and its window cannot change sides.
bool can_swap(const Product& product) {
    return !product.grouped;
}

Bf16x6Choice usual_bf16x6_choice(const DeviceInfo& device, const Product& given) {
    Bf16x6Choice best{0, 1, false, INFINITY};
    for (const bool swaps : {false, true}) {
        if (swaps && !can_swap(given)) {
            break;
        }
        const Product product = swaps ? swapped(given) : given;
        for (const int64_t tile_n : {128, 96, 64, 32, 16}) {
            for (const int64_t splits : {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32}) {
                const double cycles = bf16x6_cycles(product, tile_n, splits, device.compute_units);
                if (cycles < best.cycles && (splits == 1 || splits * bf16x6_slice <= product.depth(4))) {
                    best = {tile_n, splits, swaps, cycles};
                }
            }
        }
    }
    return best;
}

bool has_aligned_b(const Product& product) {
    const Layout& at = product.b.layout;
    return at.channel == 1 && (product.channels | at.offset | at.batch | at.image | at.y | at.x) % 4 == 0;
}

/// Returns where the parts lie, in words.
int64_t add_split_of_b(PlanBuilder& builder, const Product& product, const MainKernel& kernel) {
    using indexing::Divisor;
    Schedule schedule;
    schedule.padded_depth = indexing::counted(kernel.packing.depth(product), "terms in a sum");
    schedule.padded_columns = indexing::counted(round_up(product.columns, kernel.tile_n), "columns");
    const int64_t elements = checked_mul(product.batches, int64_t{schedule.padded_depth} * schedule.padded_columns);
    schedule.own_offset = builder.reserve(elements / 4 * split_element_bytes, 4);
    builder
        .add(kernel.files, kernel.macros, "split_b",
             {product.b.buffer, WorkspaceArgument{}, builder.describe(product, 4), ValueArgument::of(schedule),
              ValueArgument::of(Divisor::of(schedule.padded_columns / 8)),
              ValueArgument::of(Divisor::of(schedule.padded_depth / bf16x6_slice))},
             elements / 16)
        .once = product.constant_b;
    return schedule.own_offset;
}

LaunchPlan plan_bf16x6(const PlanRequest& request, const Product& product) {
    PlanBuilder builder(request, product);
    multiply_bf16x6(builder, request, product);
    return builder.finish();
}

bool bf16x6_suits(const PlanRequest& request, const Product& product) {
    const DeviceInfo& device = request.device.info();
    return !(product.constant_b && product.shares_b()) &&
           usual_bf16x6_choice(device, product).cycles < usual_tiled_choice(device, product).cycles;
}

std::vector<Tunable> bf16x6_tunables(const PlanRequest& request, const Product& product) {
    using indexing::tunable;
    const Bf16x6Choice usual = usual_bf16x6_choice(request.device.info(), product);
    return {tunable("tile_n", usual.tile_n, {16, 32, 64, 96, 128}),
            tunable("splits", usual.splits, {1, 2, 3, 4, 6, 8, 16}),
            tunable("swaps", usual.swaps, {0, can_swap(product)})};
}

}  // namespace

void multiply_bf16x6(PlanBuilder& builder, const PlanRequest& request, const Product& given) {
    require(given.dtype == DType::f32, "it takes f32, not {}", dtype_name(given.dtype));
    require_hopper(request.device);
    // Tensor cores truncate as they add. Only the bound of a long sum has room for that: the truncation can cost
    // 41 u S, and the bound is 4 sqrt(n + 1) u S. See docs/reference/error-bounds.md.
    require(given.depth(1) >= 128, "it takes sums of at least 128 terms, not {}", given.depth(1));
    const DeviceInfo& device = request.device.info();
    const Bf16x6Choice usual = usual_bf16x6_choice(device, given);
    const Product product = can_swap(given) && request.tuned("swaps", usual.swaps) != 0 ? swapped(given) : given;
    const int64_t tile_n = request.tuned("tile_n", usual.tile_n);
    require(tile_n == 16 || (tile_n >= 32 && tile_n <= 128 && tile_n % 32 == 0),
            "tile_n is {}; it must be 16, 32, 64, 96 or 128", tile_n);

    const bool aligned = product.has_aligned_a(4);
    MainKernel kernel{
        .files = {"tensor_cores.cl", "hopper.cl", "hopper_copies.cl", "bf16_parts.cl", "product_bf16x6.cl"},
        .entry = "product_bf16x6",
        .macros = fmt::format("-DHOPPER=1 -DTILE_N={} -DONE_TAP={:d} -DA_ALIGNED={:d} -DA_ALONG_ROWS={:d} "
                              "-DB_ALIGNED={:d} -DDST_ALONG_COLUMNS={:d} -DDST_ALONG_ROWS={:d}",
                              tile_n, product.has_one_tap(), aligned, !aligned && product.has_aligned_rows_of_a(2),
                              has_aligned_b(product), product.has_aligned_dst(2), product.has_aligned_rows_of_dst(2)),
        .tile_m = bf16x6_tile_m,
        .tile_n = tile_n,
        .group = 384,
        .splits = request.tuned("splits", usual.splits),
        .packing = {.channel_lanes = 4, .column_lanes = tile_n, .slice = bf16x6_slice, .in_place = true},
        .most_groups = device.compute_units,
        // The tiles that run together then form a square, which reads the least from memory.
        .band = ceil_div(product.columns, tile_n) > 12 ? 12 : 1};
    kernel.own_offset = add_split_of_b(builder, product, kernel);
    builder.multiply(product, kernel);
}

const Method bf16x6{"bf16x6", plan_bf16x6, bf16x6_suits, bf16x6_tunables};

}  // namespace aclbench::product
