#include "ops/permute/cpu_tiling.h"

#include <utility>

#include "base/arithmetic.h"

namespace aclbench::permute {
namespace {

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

}  // namespace

Tiling::Tiling(const CpuPlan& plan) : plan_(plan), src_rows_(plan.x.tile), dst_rows_(plan.y.tile) {
    list_offsets(plan.x, &MergedAxis::src_step, 0, std::ssize(src_rows_), src_rows_.data());
    list_offsets(plan.y, &MergedAxis::dst_step, 0, std::ssize(dst_rows_), dst_rows_.data());
}

int64_t Tiling::cells() const {
    int64_t cells = ceil_div(plan_.unit, plan_.piece);
    for (const AxisChain* chain : {&plan_.x, &plan_.y, &plan_.x_layers, &plan_.y_layers}) {
        cells *= ceil_div(chain->length, chain->tile);
    }
    for (const MergedAxis& axis : plan_.outer) {
        cells *= axis.extent;
    }
    return cells;
}

int64_t Tiling::table_size() const {
    return std::ssize(src_rows_) + std::ssize(dst_rows_) + 2 * (plan_.x_layers.tile + plan_.y_layers.tile);
}

Tile Tiling::locate(const std::byte* src, std::byte* dst, int64_t cell, int64_t* table) const {
    const auto take = [&cell](int64_t length, int64_t tile) {
        if (length == tile) {
            return int64_t{0};
        }
        const int64_t tiles = ceil_div(length, tile);
        return std::exchange(cell, cell / tiles) % tiles * tile;
    };
    const auto list = [&table](const AxisChain& chain, int64_t MergedAxis::*step, int64_t first, int64_t count) {
        list_offsets(chain, step, first, count, table);
        return std::exchange(table, table + count);
    };
    const auto take_layers = [&](const AxisChain& chain) {
        static constexpr int64_t origin = 0;
        if (chain.axes.empty()) {
            return Layers{&origin, &origin, 1};
        }
        const int64_t first = take(chain.length, chain.tile);
        const int64_t count = std::min(chain.tile, chain.length - first);
        return Layers{list(chain, &MergedAxis::src_step, first, count),
                      list(chain, &MergedAxis::dst_step, first, count), count};
    };

    const int64_t part = take(plan_.unit, plan_.piece);
    // Streamed tiles that follow each other along dst's rows find their pages' translations cached.
    const bool x_first = plan_.streams();
    int64_t x = x_first ? take(plan_.x.length, plan_.x.tile) : 0;
    const int64_t y = take(plan_.y.length, plan_.y.tile);
    const Layers y_layers = take_layers(plan_.y_layers);
    x = x_first ? x : take(plan_.x.length, plan_.x.tile);
    const Layers x_layers = take_layers(plan_.x_layers);
    cpu::Crossing c{.src = src + part + y * plan_.y.step,
                    .src_rows = src_rows_.data(),
                    .src_step = plan_.y.step,
                    .dst = dst + part + x * plan_.x.step,
                    .dst_rows = dst_rows_.data(),
                    .dst_step = plan_.x.step,
                    .x_count = std::min(plan_.x.tile, plan_.x.length - x),
                    .y_count = std::min(plan_.y.tile, plan_.y.length - y),
                    .unit = std::min(plan_.piece, plan_.unit - part)};
    for (const MergedAxis& axis : plan_.outer) {
        const int64_t index = take(axis.extent, 1);
        c.src += index * axis.src_step;
        c.dst += index * axis.dst_step;
    }
    // Along a single axis every tile has the first one's offsets.
    if (x > 0 && plan_.x.axes.size() == 1) {
        c.src += x * plan_.x.axes[0].src_step;
    } else if (x > 0) {
        c.src_rows = list(plan_.x, &MergedAxis::src_step, x, c.x_count);
    }
    if (y > 0 && plan_.y.axes.size() == 1) {
        c.dst += y * plan_.y.axes[0].dst_step;
    } else if (y > 0) {
        c.dst_rows = list(plan_.y, &MergedAxis::dst_step, y, c.y_count);
    }
    return {c, y_layers, x_layers, x};
}

Fetcher::Fetcher(const Tile& tile, const std::byte* first, const int64_t* layers, int64_t layer_count,
                 const int64_t* rows, int64_t row_count, int64_t run_bytes)
    : first_(first),
      layers_(layers),
      layer_count_(layer_count),
      rows_(rows),
      row_count_(row_count),
      run_bytes_(run_bytes) {
    const int64_t moved = tile.layers() * tile.crossing.x_count * tile.crossing.y_count * tile.crossing.unit;
    const int64_t spanned = row_count > 1 && rows[1] - rows[0] >= run_bytes
                                ? std::min(run_bytes + cpu::line_bytes, rows[1] - rows[0])
                                : run_bytes + cpu::line_bytes;
    lines_per_byte_ = ceil_div(layer_count * row_count * spanned * (whole_line / cpu::line_bytes), moved);
}

Fetcher Fetcher::of_src(const Tile& tile) {
    const cpu::Crossing& c = tile.crossing;
    const Layers& along = tile.y_layers;
    const int64_t run_bytes = along.src[along.count - 1] - along.src[0] + (c.y_count - 1) * c.src_step + c.unit;
    return {tile, c.src + along.src[0], tile.x_layers.src, tile.x_layers.count, c.src_rows, c.x_count, run_bytes};
}

Fetcher Fetcher::of_dst(const Tile& tile) {
    const cpu::Crossing& c = tile.crossing;
    const Layers& along = tile.x_layers;
    const int64_t run_bytes = along.dst[along.count - 1] - along.dst[0] + (c.x_count - 1) * c.dst_step + c.unit;
    return {tile, c.dst + along.dst[0], tile.y_layers.dst, tile.y_layers.count, c.dst_rows, c.y_count, run_bytes};
}

}  // namespace aclbench::permute
