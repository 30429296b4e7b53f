#include "ops/permute/cpu_plan.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/common/cpu_move.h"
#include "ops/permute/permute.h"

namespace aclbench::permute {
namespace {

/// From here on src and dst together outgrow a core's share of the last cache.
constexpr int64_t streaming_bytes = int64_t{8} << 20;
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

/// A tile and the next one fit the second cache if it is streamed, and else the first.
void choose_tiles(CpuPlan& plan) {
    const bool streams = plan.writing == Writing::runs;
    plan.piece = std::min(plan.unit, 4 * long_run_bytes);
    const int64_t units = std::max<int64_t>(1, (streams ? 65536 : 16384) / plan.piece);
    const int64_t run_bytes = plan.unit > 8 ? long_run_bytes : streams && plan.unit > 1 ? 512 : 256;
    cut_chain(plan.x, std::clamp<int64_t>(std::max(run_bytes / plan.piece, units / plan.y.length), 1, longest_tile),
              plan.unit);
    cut_chain(plan.y, std::clamp<int64_t>(units / plan.x.tile, 1, longest_tile), plan.unit);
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

bool has_whole_lines(const CpuPlan& plan, const TensorDesc& dst) {
    const auto whole = [](int64_t bytes) { return bytes % cpu::line_bytes == 0; };
    const auto aligned = [&](const std::vector<MergedAxis>& axes) {
        return std::all_of(axes.begin(), axes.end(), [&](const MergedAxis& axis) { return whole(axis.dst_step); });
    };
    const bool transposes = (plan.unit == 4 || plan.unit == 8) && plan.x.step == plan.unit &&
                            plan.y.step == plan.unit && plan.y.length >= 4 && whole(plan.x.length * plan.unit);
    return (transposes || (whole(plan.unit) && aligned(plan.x.axes))) && aligned(plan.y.axes) && aligned(plan.outer) &&
           whole(dst.offset * dst.item_bytes());
}

/// Streamed lines may land anywhere at little cost, while reads are fast only as a few long runs. So a tile takes few
/// rows of src, and follows them as far as they go.
void plan_whole_lines(CpuPlan& plan) {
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
    plan.x.tile = plan.x.length = plan.x.axes[0].extent = rows;
    plan.outer.push_back({x.extent / rows, x.src_step * rows, x.dst_step * rows});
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
    if (dst.count() * dst.item_bytes() >= streaming_bytes &&
        (plan.x.step == plan.unit || plan.unit >= cpu::line_bytes)) {
        plan.writing = has_whole_lines(plan, dst) ? Writing::whole_lines : Writing::runs;
    }
    if (plan.writing == Writing::whole_lines) {
        plan_whole_lines(plan);
    } else {
        grow_chains(plan);
        choose_tiles(plan);
    }
    if (plan.writing != Writing::cached) {
        // Streamed writes need no fetch, so the order serves the reads.
        std::sort(plan.outer.begin(), plan.outer.end(),
                  [](const auto& a, const auto& b) { return a.src_step < b.src_step; });
    }
    return plan;
}

}  // namespace aclbench::permute
