#include <algorithm>

#include "base/arithmetic.h"
#include "op/catalogue.h"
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
    return splits_planes(plan)   ? moves.splitter(plan.unit, plan.y.length)
           : weaves_planes(plan) ? moves.weaver(plan.unit, plan.x.length)
                                 : moves.transposer(plan.unit);
}

class TiledPermute final : public Kernel {
public:
    explicit TiledPermute(const Problem& problem)
        : plan_(plan_for_cpu(problem)),
          tiling_(plan_),
          moves_(cpu::move_routines()),
          threads_(problem.threads),
          routine_(choose_routine(plan_, moves_, problem.output().item_bytes())) {
        // Prefetches and moves take turns, a block of about this size at a time.
        constexpr int64_t block_bytes = 1024;
        block_rows_ = std::min(
            plan_.y.tile, round_up(ceil_div(8 * block_bytes, plan_.x.tile * plan_.unit), ceil_div(16, plan_.unit)));
        block_columns_ = round_up(ceil_div(block_bytes, block_rows_ * plan_.unit), ceil_div(line_bytes, plan_.unit));
        scratch_bytes_ = round_up(2 * tiling_.table_size() * int64_t{sizeof(int64_t)}, line_bytes);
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
        auto* tables = reinterpret_cast<int64_t*>(static_cast<std::byte*>(pack.workspace) + thread * scratch_bytes_);
        const auto locate = [&](int64_t cell) {
            return tiling_.locate(pack[0].first<const std::byte>(), pack.output().first<std::byte>(), cell,
                                  tables + cell % 2 * tiling_.table_size());
        };
        Tile next = locate(window.begin[0]);
        for (int64_t cell = window.begin[0] + 1; cell <= window.end[0]; ++cell) {
            const Tile tile = next;
            next = cell < window.end[0] ? locate(cell) : tile;
            if (plan_.writing == Writing::cached) {
                routine_(tile.crossing);
            } else if (plan_.writing == Writing::prefetched) {
                move_while_fetching(tile, next);
            } else {
                moves_.stream_whole_lines(tile.crossing, {next.crossing.src, plan_.prefetches_block});
            }
        }
        if (plan_.writing == Writing::whole_lines) {
            moves_.end_streaming();
        }
    }

private:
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
    const cpu::MoveRoutines& moves_;
    int threads_;
    cpu::CrossRoutine routine_;
    /// What is moved between two turns of prefetching.
    int64_t block_rows_ = 0;
    int64_t block_columns_ = 0;
    /// A thread's scratch has two tiles' tables.
    int64_t scratch_bytes_ = 0;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{.name = "tiled", .configure = [](const Problem& problem) -> std::unique_ptr<Kernel> {
                 return std::make_unique<TiledPermute>(problem);
             }}};
}

}  // namespace aclbench::permute
