#include "ops/permute/cpu_plan.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/arithmetic.h"
#include "ops/permute/cpu_stream.h"
#include "ops/permute/permute.h"

namespace aclbench::permute {
namespace {

/// From here on src and dst together outgrow a core's share of the last cache.
constexpr int64_t large_bytes = int64_t{6} << 20;
/// Memory serves runs of this length nearly as fast as endless ones.
constexpr int64_t long_run_bytes = 4096;
/// Bounds the tables of row offsets.
constexpr int64_t longest_tile = 1024;

/// In dst's memory order, innermost first, without unit axes.
std::vector<MergedAxis> merged_axes(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    const Dims perm = permutation(problem);
    std::vector<MergedAxis> axes;
    for (int axis = 0; axis < dst.rank(); ++axis) {
        if (dst.shape[axis] > 1) {
            axes.push_back(
                {dst.shape[axis], src.strides[perm[axis]] * src.item_bytes(), dst.strides[axis] * dst.item_bytes()});
        }
    }
    std::sort(axes.begin(), axes.end(), [](const auto& a, const auto& b) { return a.dst_step < b.dst_step; });
    std::vector<MergedAxis> merged;
    for (const MergedAxis& axis : axes) {
        MergedAxis* inner = merged.empty() ? nullptr : &merged.back();
        if (inner != nullptr && axis.src_step == inner->extent * inner->src_step &&
            axis.dst_step == inner->extent * inner->dst_step) {
            inner->extent *= axis.extent;
        } else {
            merged.push_back(axis);
        }
    }
    return merged;
}

/// Moves the axis that continues `chain` out of `rest`, if there is one. Any axis may start a chain.
bool extend_chain(AxisChain& chain, std::vector<MergedAxis>& rest, int64_t MergedAxis::*step) {
    const auto next = std::min_element(rest.begin(), rest.end(), [&](const auto& a, const auto& b) {
        return static_cast<uint64_t>(a.*step - 1) < static_cast<uint64_t>(b.*step - 1);  // A step of 0 comes last.
    });
    if (next == rest.end() || (!chain.axes.empty() && (*next).*step != chain.length * chain.step)) {
        return false;
    }
    if (chain.axes.empty()) {
        chain.step = (*next).*step;
    }
    chain.axes.push_back(*next);
    chain.length *= next->extent;
    rest.erase(next);
    return true;
}

/// Cuts a chain into even tiles of about `wanted` units, each a whole number of cache lines where that can be.
void cut_chain(AxisChain& chain, int64_t wanted, int64_t unit) {
    const int64_t tiles = std::max<int64_t>(1, (chain.length + wanted / 2) / std::max<int64_t>(wanted, 1));
    const int64_t whole_lines = unit < cpu::line_bytes ? cpu::line_bytes / (unit & -unit) : 1;
    chain.tile = std::min(chain.length, round_up(ceil_div(chain.length, tiles), whole_lines));
}

void choose_cached_tiles(CpuPlan& plan) {
    plan.piece = std::min(plan.unit, 4 * long_run_bytes);
    constexpr int64_t tile_bytes = 64 << 10;
    const int64_t units = tile_bytes / plan.piece;
    cut_chain(plan.x,
              std::clamp<int64_t>(std::max(long_run_bytes / plan.piece, units / plan.y.length), 1, longest_tile),
              plan.unit);
    cut_chain(plan.y, std::clamp<int64_t>(units / plan.x.tile, 1, longest_tile), plan.unit);
    // A small tile takes longer to find than to move, and leaves most of its cache lines to later ones.
    const double room = static_cast<double>(units) / static_cast<double>(2 * plan.x.tile * plan.y.tile);
    const auto add_layers = [&, layers = static_cast<int64_t>(std::sqrt(room))](AxisChain& chain, auto step) {
        if (layers > 1 && extend_chain(chain, plan.outer, step)) {
            chain.tile = ceil_div(chain.length, ceil_div(chain.length, layers));
        }
    };
    add_layers(plan.x_layers, &MergedAxis::dst_step);
    add_layers(plan.y_layers, &MergedAxis::src_step);
}

/// Makes a tile's runs in one tensor about `wanted` bytes long: cuts `chain`, or else moves the axes that closely
/// follow it from `outer` to `layers`.
void set_run_length(CpuPlan& plan, AxisChain& chain, AxisChain& layers, int64_t MergedAxis::*step, int64_t wanted) {
    cut_chain(chain, std::max<int64_t>(1, wanted / std::max(plan.piece, chain.step)), plan.unit);
    for (int64_t span = chain.length * chain.step; chain.tile == chain.length && 3 * span < 2 * wanted;) {
        const auto next = std::find_if(plan.outer.begin(), plan.outer.end(), [&](const MergedAxis& axis) {
            return axis.*step >= span && axis.*step <= 2 * span + cpu::line_bytes;
        });
        if (next == plan.outer.end()) {
            return;
        }
        const MergedAxis axis = *next;
        plan.outer.erase(next);
        const int64_t parts = std::max<int64_t>(1, (axis.extent * axis.*step + wanted / 2) / wanted);
        layers.axes.push_back(axis);
        layers.tile = layers.length * ceil_div(axis.extent, parts);
        layers.length *= axis.extent;
        span = parts > 1 ? wanted : axis.extent * axis.*step;
    }
}

/// Both sides of a tile and of the next one fit the second cache, and their runs are about equally long.
void choose_prefetched_tiles(CpuPlan& plan) {
    constexpr int64_t tile_bytes = 48 << 10;
    plan.piece = plan.unit;
    const auto even_run = static_cast<int64_t>(std::sqrt(static_cast<double>(tile_bytes * plan.unit)));
    const bool rows_adjoin = !plan.y.axes.empty() && plan.y.axes[0].dst_step <= 2 * plan.x.length * plan.x.step;
    set_run_length(
        plan, plan.x, plan.x_layers, &MergedAxis::dst_step,
        rows_adjoin && plan.x.length * plan.unit <= 2 * even_run ? plan.x.length * plan.x.step : even_run * 3 / 2);
    const int64_t columns = plan.x.tile * plan.x_layers.tile;
    set_run_length(plan, plan.y, plan.y_layers, &MergedAxis::src_step,
                   std::min(tile_bytes / columns, 4 * long_run_bytes));
    if (plan.x_layers.axes.empty() && plan.x.tile < plan.x.length) {
        cut_chain(plan.x, std::max(plan.x.tile, tile_bytes / (plan.y.tile * plan.y_layers.tile * plan.unit)),
                  plan.unit);
    }
}

/// A few planes, or long units, are plain streams, which the hardware follows by itself. Where elements lie far
/// apart, most of a run would be fetched in vain.
bool needs_prefetching(const CpuPlan& plan) {
    const bool has_planes = std::min(plan.x.length, plan.y.length) <= 4 && plan.unit <= 8;
    const bool is_compact = std::max(plan.x.step, plan.y.step) <= 2 * plan.unit + cpu::line_bytes;
    return !has_planes && is_compact && plan.unit <= 4 * long_run_bytes;
}

void grow_chains(CpuPlan& plan) {
    const auto grow = [&](AxisChain& chain, int64_t MergedAxis::*step) {
        return chain.length * plan.unit < long_run_bytes && extend_chain(chain, plan.outer, step);
    };
    for (bool x_grows = true, y_grows = true; x_grows || y_grows;) {
        if (x_grows && (!y_grows || plan.x.length <= plan.y.length)) {
            x_grows = grow(plan.x, &MergedAxis::dst_step);
        } else {
            y_grows = grow(plan.y, &MergedAxis::src_step);
        }
    }
}

bool transposes_words(const CpuPlan& plan) {
    return (plan.unit == 4 || plan.unit == 8) && plan.x.step == plan.unit && plan.y.step == plan.unit &&
           plan.y.length >= 4;
}

bool has_whole_lines(const CpuPlan& plan, const TensorDesc& dst) {
    const auto whole = [](int64_t bytes) { return bytes % cpu::line_bytes == 0; };
    const auto aligned = [&](const std::vector<MergedAxis>& axes) {
        return std::all_of(axes.begin(), axes.end(), [&](const MergedAxis& axis) { return whole(axis.dst_step); });
    };
    const bool transposes = transposes_words(plan) && whole(plan.x.length * plan.unit);
    return (transposes || (whole(plan.unit) && aligned(plan.x.axes))) && aligned(plan.y.axes) && aligned(plan.outer) &&
           whole(dst.offset * dst.item_bytes());
}

std::optional<Writing> way_to_stream(const CpuPlan& plan, const TensorDesc& dst) {
    // The two ends of a shorter row cost more than streaming saves on the lines between them. It saves less while the
    // last cache still holds a good part of dst.
    const int64_t long_row_bytes = dst.count() * dst.item_bytes() >= 2 * large_bytes ? 320 : 1024;
    if (has_whole_lines(plan, dst)) {
        return Writing::whole_lines;
    }
    if (transposes_words(plan) && dst.item_bytes() >= 4 && plan.x.length * plan.unit >= long_row_bytes &&
        stream_routines().long_rows != nullptr) {
        return Writing::long_rows;
    }
    return plan.unit >= long_row_bytes ? std::optional(Writing::long_units) : std::nullopt;
}

/// Streamed lines may land anywhere at little cost, while reads are fast only as a few long runs. So a tile takes few
/// rows of src, and follows them as far as they go.
void plan_streamed_tiles(CpuPlan& plan) {
    const int64_t line_units = ceil_div(cpu::line_bytes, plan.unit);
    while (plan.y.length < (1 << 20) && extend_chain(plan.y, plan.outer, &MergedAxis::src_step)) {
    }
    plan.piece = std::min(plan.unit, 16 * long_run_bytes);
    plan.y.tile = plan.y.length;
    if (const int64_t wanted = std::clamp<int64_t>(16 * long_run_bytes / plan.piece, 1, longest_tile);
        plan.y.length > wanted) {
        // No tile may be left with fewer rows than a register tile has.
        for (plan.y.tile = wanted; plan.unit < cpu::line_bytes && (plan.y.length - 1) % plan.y.tile < 3;) {
            plan.y.tile += 4;
        }
    }
    if (plan.x.axes.empty()) {
        return;
    }
    const MergedAxis x = plan.x.axes[0];
    plan.prefetches_block = x.src_step == plan.y.length * plan.y.step && x.src_step < long_run_bytes;
    const int64_t wanted =
        plan.prefetches_block ? 4 * long_run_bytes / x.src_step : std::min<int64_t>(8, long_run_bytes / plan.unit);
    int64_t rows = line_units;
    for (int64_t more = rows; more <= wanted; more += line_units) {
        rows = x.extent % more == 0 ? more : rows;
    }
    // A Zen 3 streams at half its speed if all lines lie a multiple of 512 bytes apart. So a tile writes up to four
    // adjacent lines of each row.
    if (plan.writing == Writing::whole_lines && plan.unit < cpu::line_bytes && plan.y.axes[0].dst_step % 512 == 0) {
        rows = std::max(rows, std::min(4 * line_units, x.extent));
    }
    plan.x.tile = rows;
}

}  // namespace

CpuPlan plan_for_cpu(const Problem& problem) {
    const TensorDesc& dst = problem.output();
    CpuPlan plan;
    plan.outer = merged_axes(problem);
    plan.unit = dst.item_bytes();
    if (!plan.outer.empty() && plan.outer[0].src_step == plan.unit && plan.outer[0].dst_step == plan.unit) {
        plan.unit *= plan.outer[0].extent;
        plan.outer.erase(plan.outer.begin());
    }
    plan.x.step = plan.y.step = plan.unit;
    extend_chain(plan.x, plan.outer, &MergedAxis::dst_step);
    extend_chain(plan.y, plan.outer, &MergedAxis::src_step);
    const bool is_large = dst.count() * dst.item_bytes() >= large_bytes;
    if (const std::optional<Writing> streamed = is_large ? way_to_stream(plan, dst) : std::nullopt) {
        plan.writing = *streamed;
        plan_streamed_tiles(plan);
    } else {
        grow_chains(plan);
        if (is_large && needs_prefetching(plan)) {
            plan.writing = Writing::prefetched;
            choose_prefetched_tiles(plan);
        } else {
            choose_cached_tiles(plan);
        }
    }
    if (is_large) {
        std::sort(plan.outer.begin(), plan.outer.end(),
                  [](const auto& a, const auto& b) { return a.src_step < b.src_step; });
    }
    return plan;
}

}  // namespace aclbench::permute
