#include <algorithm>

#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/permute/cpu_stream.h"
#include "ops/permute/cpu_tiling.h"

namespace aclbench::permute {
namespace {

using cpu::Crossing;
using cpu::line_bytes;

/// The last block takes up to twice the usual size, so that no sliver is left.
int64_t next_block(int64_t remaining, int64_t usual) {
    return remaining < 2 * usual ? remaining : usual;
}

cpu::CrossRoutine choose_routine(const CpuPlan& plan, const cpu::MoveRoutines& moves, int64_t item_bytes) {
    if (plan.x.step != plan.unit || plan.y.step != plan.unit || plan.unit != item_bytes) {
        return moves.any;
    }
    const auto are_planes = [](const AxisChain& planes, const AxisChain& along) {
        return planes.tile == planes.length && cpu::are_planes(planes.length, along.length);
    };
    const auto pixels = [&](const AxisChain& planes, const AxisChain& along, int64_t MergedAxis::*step) {
        const bool adjoin = along.axes.size() == 1 && along.axes[0].*step == planes.length * plan.unit;
        return adjoin ? cpu::Pixels::adjoin : cpu::Pixels::lie_apart;
    };
    if (are_planes(plan.y, plan.x)) {
        return moves.splitter(plan.unit, plan.y.length, pixels(plan.y, plan.x, &MergedAxis::src_step));
    }
    if (are_planes(plan.x, plan.y)) {
        return moves.weaver(plan.unit, plan.x.length, pixels(plan.x, plan.y, &MergedAxis::dst_step));
    }
    return moves.transposer(plan.unit);
}

class TiledPermute final : public Kernel {
public:
    explicit TiledPermute(const Problem& problem)
        : plan_(plan_for_cpu(problem)),
          tiling_(plan_),
          streams_(stream_routines()),
          threads_(problem.threads),
          routine_(choose_routine(plan_, cpu::move_routines(), problem.output().item_bytes())) {
        // Prefetches and moves take turns, a block of about this size at a time.
        constexpr int64_t block_bytes = 1024;
        block_rows_ = std::min(
            plan_.y.tile, round_up(ceil_div(8 * block_bytes, plan_.x.tile * plan_.unit), ceil_div(16, plan_.unit)));
        block_columns_ = round_up(ceil_div(block_bytes, block_rows_ * plan_.unit), ceil_div(line_bytes, plan_.unit));
        table_bytes_ = round_up(2 * tiling_.table_size() * int64_t{sizeof(int64_t)}, line_bytes);
        scratch_bytes_ = table_bytes_ + (plan_.writing == Writing::long_rows ? plan_.y.tile * line_bytes : 0);
    }

    Requirements requirements() const override {
        Requirements needs;
        needs.alignment = plan_.writing == Writing::whole_lines ? line_bytes : 1;
        needs.workspace_bytes = threads_ * scratch_bytes_;
        needs.grid.extents[0] = tiling_.cells();
        needs.grid.min_cells_per_window =
            ceil_div(65536, plan_.piece * plan_.x.tile * plan_.y.tile * plan_.x_layers.tile * plan_.y_layers.tile);
        return needs;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        std::byte* scratch = static_cast<std::byte*>(pack.workspace) + thread * scratch_bytes_;
        auto* tables = reinterpret_cast<int64_t*>(scratch);
        const auto locate = [&](int64_t cell) {
            return tiling_.locate(pack[0].first<const std::byte>(), pack.output().first<std::byte>(), cell,
                                  tables + cell % 2 * tiling_.table_size());
        };
        Tile next = locate(window.begin[0]);
        for (int64_t cell = window.begin[0] + 1; cell <= window.end[0]; ++cell) {
            const Tile tile = next;
            next = cell < window.end[0] ? locate(cell) : tile;
            move(tile, next,
                 {.held = scratch + table_bytes_,
                  .continues = tile.x > 0 && cell > window.begin[0] + 1,
                  .goes_on = next.x > tile.x});
        }
        if (plan_.streams()) {
            streams_.end_streaming();
        }
    }

private:
    void move(const Tile& tile, const Tile& next, Seams seams) const {
        const NextSource source{next.crossing.src, plan_.prefetches_block};
        switch (plan_.writing) {
            case Writing::cached:
                for (int64_t y_layer = 0; y_layer < tile.y_layers.count; ++y_layer) {
                    for (int64_t x_layer = 0; x_layer < tile.x_layers.count; ++x_layer) {
                        routine_(tile.layer(y_layer, x_layer));
                    }
                }
                return;
            case Writing::prefetched:
                return move_while_fetching(tile, next);
            case Writing::whole_lines:
                return streams_.whole_lines(tile.crossing, source);
            case Writing::long_rows:
                return streams_.long_rows(tile.crossing, source, seams);
            case Writing::long_units:
                return streams_.long_units(tile.crossing);
        }
    }

    void move_while_fetching(const Tile& tile, const Tile& next) const {
        Fetcher src = Fetcher::of_src(next);
        Fetcher dst = Fetcher::of_dst(next);
        for (int64_t y_layer = 0; y_layer < tile.y_layers.count; ++y_layer) {
            for (int64_t x_layer = 0; x_layer < tile.x_layers.count; ++x_layer) {
                const Crossing c = tile.layer(y_layer, x_layer);
                for (int64_t y = 0, rows = 0; y < c.y_count; y += rows) {
                    rows = next_block(c.y_count - y, block_rows_);
                    for (int64_t x = 0, columns = 0; x < c.x_count; x += columns) {
                        columns = next_block(c.x_count - x, block_columns_);
                        src.fetch(rows * columns * c.unit);
                        dst.fetch(rows * columns * c.unit);
                        routine_({c.src + y * c.src_step, c.src_rows + x, c.src_step, c.dst + x * c.dst_step,
                                  c.dst_rows + y, c.dst_step, columns, rows, c.unit});
                    }
                }
            }
        }
    }

    CpuPlan plan_;
    Tiling tiling_;
    const StreamRoutines& streams_;
    int threads_;
    cpu::CrossRoutine routine_;
    /// What is moved between two turns of prefetching.
    int64_t block_rows_ = 0;
    int64_t block_columns_ = 0;
    /// A thread's scratch has two tiles' tables, and then the lines that are held.
    int64_t table_bytes_ = 0;
    int64_t scratch_bytes_ = 0;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{.name = "tiled", .configure = [](const Problem& problem) -> std::unique_ptr<Kernel> {
                 return std::make_unique<TiledPermute>(problem);
             }}};
}

}  // namespace aclbench::permute
