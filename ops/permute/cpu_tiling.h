#pragma once

#include <algorithm>

#include "ops/kernels/cpu/move.h"
#include "ops/permute/cpu_plan.h"

namespace aclbench::permute {

/// Where some positions of a chain lie in both tensors.
struct Layers {
    const int64_t* src;
    const int64_t* dst;
    int64_t count;
};

/// One cell's work: the same crossing at each of a few positions of the plan's `y_layers` and `x_layers`.
struct Tile {
    cpu::Crossing crossing;
    Layers y_layers;
    Layers x_layers;
    /// Where it starts on the plan's `x`.
    int64_t x;

    int64_t layers() const { return y_layers.count * x_layers.count; }
    cpu::Crossing layer(int64_t y, int64_t x) const {
        cpu::Crossing moved = crossing;
        moved.src += y_layers.src[y] + x_layers.src[x];
        moved.dst += y_layers.dst[y] + x_layers.dst[x];
        return moved;
    }
};

/// Numbers a plan's tiles.
class Tiling {
public:
    explicit Tiling(const CpuPlan& plan);

    int64_t cells() const;
    /// How many offsets a tile may need.
    int64_t table_size() const;
    Tile locate(const std::byte* src, std::byte* dst, int64_t cell, int64_t* table) const;

private:
    const CpuPlan& plan_;
    /// The first tile's row offsets.
    std::vector<int64_t> src_rows_;
    std::vector<int64_t> dst_rows_;
};

/// Brings one tensor's part of a tile into the second cache a few lines at a time, run by run.
class Fetcher {
public:
    static Fetcher of_src(const Tile& tile);
    static Fetcher of_dst(const Tile& tile);

    /// Advances as far as moving `bytes` of the tile would.
    void fetch(int64_t bytes) {
        for (credit_ += bytes * lines_per_byte_; credit_ > 0; credit_ -= whole_line, at_ += cpu::line_bytes) {
            if (at_ >= end_ && !start_run()) {
                return;
            }
            __builtin_prefetch(reinterpret_cast<const void*>(at_), 0, 2);
        }
    }

private:
    /// The unit of `credit_` and `lines_per_byte_` is this part of a line.
    static constexpr int64_t whole_line = 1 << 16;

    /// A run starts at each row of each layer.
    Fetcher(const Tile& tile, const std::byte* first, const int64_t* layers, int64_t layer_count, const int64_t* rows,
            int64_t row_count, int64_t run_bytes);

    bool start_run() {
        if (row_ == row_count_) {
            row_ = 0;
            ++layer_;
        }
        if (layer_ >= layer_count_) {
            return false;
        }
        const auto first = reinterpret_cast<uintptr_t>(first_ + layers_[layer_] + rows_[row_++]);
        const uintptr_t line = first - first % cpu::line_bytes;
        at_ = line + cpu::line_bytes == at_ ? at_ : line;
        end_ = first + run_bytes_;
        return true;
    }

    const std::byte* first_;
    const int64_t* layers_;
    int64_t layer_count_;
    const int64_t* rows_;
    int64_t row_count_;
    int64_t run_bytes_;
    int64_t lines_per_byte_ = 0;
    int64_t credit_ = 0;
    int64_t layer_ = 0;
    int64_t row_ = 0;
    uintptr_t at_ = 0;
    uintptr_t end_ = 0;
};

}  // namespace aclbench::permute
