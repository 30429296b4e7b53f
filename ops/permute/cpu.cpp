#include <algorithm>

#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/common/cpu_move.h"
#include "ops/permute/cpu_plan.h"

namespace aclbench::permute {
namespace {

using cpu::Crossing;
using cpu::line_bytes;

/// Where `count` positions of a chain, from `first` on, lie in the tensor that does not hold it as a run.
void list_offsets(const AxisChain& chain, int64_t MergedAxis::*step, int64_t first, int64_t count, int64_t* offsets) {
    const MergedAxis inner = chain.axes.empty() ? MergedAxis{1, 0, 0} : chain.axes[0];
    for (int64_t done = 0; done < count;) {
        int64_t offset = 0;
        int64_t position = first + done;
        const int64_t run = std::min(count - done, inner.extent - position % inner.extent);
        for (const MergedAxis& axis : chain.axes) {
            offset += position % axis.extent * axis.*step;
            position /= axis.extent;
        }
        for (int64_t i = 0; i < run; ++i) {
            offsets[done++] = offset + i * inner.*step;
        }
    }
}

/// Brings the next tile's source into the cache a few lines at a time, in the order in which it lies in memory.
class SourceFetcher {
public:
    explicit SourceFetcher(const Crossing& tile)
        : tile_(tile), row_bytes_((tile.y_count - 1) * tile.src_step + tile.unit) {}

    void fetch(int64_t lines) {
        while (lines > 0) {
            if (at_ >= end_) {
                if (row_ == tile_.x_count) {
                    return;
                }
                const auto first = reinterpret_cast<uintptr_t>(tile_.src + tile_.src_rows[row_++]);
                at_ = std::max(first - first % line_bytes, first == end_ ? at_ : 0);
                end_ = first + row_bytes_;
            }
            for (; lines > 0 && at_ < end_; --lines, at_ += line_bytes) {
                __builtin_prefetch(reinterpret_cast<const void*>(at_), 0, 2);
            }
        }
    }

private:
    const Crossing& tile_;
    int64_t row_bytes_;
    int64_t row_ = 0;
    uintptr_t at_ = 0;
    uintptr_t end_ = 0;
};

cpu::CrossRoutine choose_routine(const CpuPlan& plan, const cpu::MoveRoutines& moves, int64_t item_bytes) {
    if (plan.x.step != plan.unit || plan.y.step != plan.unit || plan.unit != item_bytes) {
        return moves.any;
    }
    const auto is_woven = [&](const AxisChain& planes, const AxisChain& along, int64_t MergedAxis::*step) {
        return planes.length >= 2 && planes.length <= 4 && planes.tile == planes.length && along.axes.size() == 1 &&
               along.axes[0].*step == planes.length * plan.unit;
    };
    return is_woven(plan.y, plan.x, &MergedAxis::src_step)   ? moves.splitter(plan.unit, plan.y.length)
           : is_woven(plan.x, plan.y, &MergedAxis::dst_step) ? moves.weaver(plan.unit, plan.x.length)
                                                             : moves.transposer(plan.unit);
}

class TiledPermute final : public Kernel {
public:
    explicit TiledPermute(const Problem& problem)
        : plan_(plan_for_cpu(problem)),
          moves_(cpu::move_routines()),
          threads_(problem.threads),
          routine_(choose_routine(plan_, moves_, problem.output().item_bytes())) {
        const AxisChain& x = plan_.x;
        const AxisChain& y = plan_.y;
        src_rows_.resize(x.tile);
        dst_rows_.resize(y.tile);
        list_offsets(x, &MergedAxis::src_step, 0, x.tile, src_rows_.data());
        list_offsets(y, &MergedAxis::dst_step, 0, y.tile, dst_rows_.data());
        if (plan_.writing == Writing::runs && plan_.unit < direct_unit) {
            const int64_t row_bytes = x.tile * plan_.unit;
            const int64_t per_line = ceil_div(line_bytes, plan_.unit);
            band_ = std::min(y.tile, round_up(ceil_div(2 * step_bytes, row_bytes), per_line));
        }
        scratch_bytes_ = round_up(2 * (x.tile + y.tile) * 8 + band_ * 8, line_bytes) +
                         round_up(band_ * x.tile * plan_.unit, line_bytes);
    }

    Requirements requirements() const override {
        Requirements needs;
        needs.alignment = plan_.writing == Writing::whole_lines ? line_bytes : 1;
        needs.workspace_bytes = threads_ * scratch_bytes_;
        needs.grid.extents[0] = ceil_div(plan_.unit, plan_.piece) * ceil_div(plan_.x.length, plan_.x.tile) *
                                ceil_div(plan_.y.length, plan_.y.tile);
        for (const MergedAxis& axis : plan_.outer) {
            needs.grid.extents[0] *= axis.extent;
        }
        needs.grid.min_cells_per_window = ceil_div(65536, plan_.piece * plan_.x.tile * plan_.y.tile);
        return needs;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        std::byte* scratch = static_cast<std::byte*>(pack.workspace) + thread * scratch_bytes_;
        auto* tables = reinterpret_cast<int64_t*>(scratch);
        const int64_t table_size = plan_.x.tile + plan_.y.tile;
        const Band band{scratch + round_up((2 * table_size + band_) * 8, line_bytes), tables + 2 * table_size};
        Crossing next = locate(pack, window.begin[0], tables + window.begin[0] % 2 * table_size);
        for (int64_t cell = window.begin[0] + 1; cell <= window.end[0]; ++cell) {
            const Crossing tile = next;
            if (cell < window.end[0]) {
                next = locate(pack, cell, tables + cell % 2 * table_size);
            } else {
                next.x_count = 0;
            }
            if (plan_.writing == Writing::cached) {
                routine_(tile);
            } else if (plan_.writing == Writing::whole_lines) {
                moves_.stream_whole_lines(tile, plan_.prefetches_block ? next.src : nullptr);
            } else if (band_ > 0) {
                stream_through_band(tile, next, band);
            } else {
                stream_units(tile, next);
            }
        }
        if (plan_.writing != Writing::cached) {
            moves_.end_streaming();
        }
    }

private:
    /// Units of this size have few partial cache lines, and so are streamed as they are.
    static constexpr int64_t direct_unit = 1024;
    /// Prefetches and moves take turns at about this grain.
    static constexpr int64_t step_bytes = 1024;

    /// A few rows of dst, put together in the first cache.
    struct Band {
        std::byte* bytes;
        int64_t* rows;
    };

    /// A cell's tile. `table` has room for its row offsets.
    Crossing locate(const TensorPack& pack, int64_t cell, int64_t* table) const {
        const auto take = [&cell](int64_t length, int64_t tile) {
            const int64_t tiles = ceil_div(length, tile);
            const int64_t first = cell % tiles * tile;
            cell /= tiles;
            return first;
        };
        const int64_t part = take(plan_.unit, plan_.piece);
        const int64_t y = take(plan_.y.length, plan_.y.tile);
        const int64_t x = take(plan_.x.length, plan_.x.tile);
        Crossing tile{.src = pack[0].first<const std::byte>() + part + y * plan_.y.step,
                      .src_rows = src_rows_.data(),
                      .src_step = plan_.y.step,
                      .dst = pack.output().first<std::byte>() + part + x * plan_.x.step,
                      .dst_rows = dst_rows_.data(),
                      .dst_step = plan_.x.step,
                      .x_count = std::min(plan_.x.tile, plan_.x.length - x),
                      .y_count = std::min(plan_.y.tile, plan_.y.length - y),
                      .unit = std::min(plan_.piece, plan_.unit - part)};
        for (const MergedAxis& axis : plan_.outer) {
            const int64_t index = take(axis.extent, 1);
            tile.src += index * axis.src_step;
            tile.dst += index * axis.dst_step;
        }
        // Along a single axis every tile has the first one's offsets.
        if (x > 0 && plan_.x.axes.size() == 1) {
            tile.src += x * plan_.x.axes[0].src_step;
        } else if (x > 0) {
            list_offsets(plan_.x, &MergedAxis::src_step, x, tile.x_count, table);
            tile.src_rows = table;
        }
        if (y > 0 && plan_.y.axes.size() == 1) {
            tile.dst += y * plan_.y.axes[0].dst_step;
        } else if (y > 0) {
            list_offsets(plan_.y, &MergedAxis::dst_step, y, tile.y_count, table + plan_.x.tile);
            tile.dst_rows = table + plan_.x.tile;
        }
        return tile;
    }

    void stream_units(const Crossing& tile, const Crossing& next) const {
        SourceFetcher fetcher(next);
        for (int64_t y = 0; y < tile.y_count; ++y) {
            for (int64_t x = 0; x < tile.x_count; ++x) {
                stream(tile.src + tile.src_rows[x] + y * tile.src_step, tile.dst + tile.dst_rows[y] + x * tile.dst_step,
                       tile.unit, fetcher, 1);
            }
        }
    }

    /// Half of the next tile is fetched while this one is transposed and half while it is written, so that memory is
    /// never idle.
    void stream_through_band(const Crossing& tile, const Crossing& next, const Band& band) const {
        SourceFetcher fetcher(next);
        const int64_t row_bytes = tile.x_count * tile.unit;
        for (int64_t y = 0; y < band_; ++y) {
            band.rows[y] = y * row_bytes;
        }
        const int64_t x_block = round_up(ceil_div(step_bytes, band_ * tile.unit), ceil_div(line_bytes, tile.unit));
        for (int64_t y = 0; y < tile.y_count; y += band_) {
            const int64_t rows = std::min(band_, tile.y_count - y);
            for (int64_t x = 0; x < tile.x_count; x += x_block) {
                const int64_t columns = std::min(x_block, tile.x_count - x);
                fetcher.fetch(rows * columns * tile.unit / line_bytes / 2);
                routine_({tile.src + y * tile.src_step, tile.src_rows + x, tile.src_step, band.bytes + x * tile.unit,
                          band.rows, tile.unit, columns, rows, tile.unit});
            }
            const int64_t* dst_rows = tile.dst_rows + y;
            for (int64_t row = 0, adjacent = 0; row < rows; row += adjacent) {
                adjacent = 1;
                while (row + adjacent < rows && dst_rows[row + adjacent] == dst_rows[row] + adjacent * row_bytes) {
                    ++adjacent;
                }
                stream(band.bytes + row * row_bytes, tile.dst + dst_rows[row], adjacent * row_bytes, fetcher, 2);
            }
        }
    }

    /// Fetches one line for every `ratio` that it writes.
    void stream(const std::byte* src, std::byte* dst, int64_t bytes, SourceFetcher& fetcher, int64_t ratio) const {
        for (int64_t at = 0, part = 0; at < bytes; at += part) {
            part = std::min<int64_t>(bytes - at, step_bytes / 2 - reinterpret_cast<uintptr_t>(dst + at) % line_bytes);
            fetcher.fetch(ceil_div(part, ratio * line_bytes));
            moves_.stream(src + at, dst + at, part);
        }
    }

    CpuPlan plan_;
    const cpu::MoveRoutines& moves_;
    int threads_;
    cpu::CrossRoutine routine_;
    /// The first tile's row offsets.
    std::vector<int64_t> src_rows_;
    std::vector<int64_t> dst_rows_;
    /// How many rows a Band holds; 0 if none is used.
    int64_t band_ = 0;
    int64_t scratch_bytes_ = 0;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{.name = "tiled", .configure = [](const Problem& problem) -> std::unique_ptr<Kernel> {
                 return std::make_unique<TiledPermute>(problem);
             }}};
}

}  // namespace aclbench::permute
