#include "ops/conv2d/cpu_winograd.h"

#include "ops/conv2d/cpu.h"
#include "ops/kernels/cpu/panels.h"

namespace aclbench::conv2d {
namespace {

using cpu::Convolution;
using cpu::line_bytes;
using cpu::PixelRun;
using cpu::step_bytes;

/// The costs below count multiply-adds of 16 lanes whatever the instruction set, so that all round alike.
double vectors_of(int64_t channels) {
    return static_cast<double>(ceil_div(channels, 16));
}

double direct_cost(const Convolution& c) {
    return static_cast<double>(c.pixels()) * 9 * c.channels * vectors_of(c.filters);
}

double winograd_cost(const Convolution& c, int64_t m) {
    constexpr double weight_fetch = 8;
    constexpr double transform = 6;
    const auto tiles = static_cast<double>(c.images * ceil_div(c.out_h, m) * ceil_div(c.out_w, m));
    return (m + 2) * (m + 2) *
           (std::max(tiles, weight_fetch) * c.channels * vectors_of(c.filters) +
            tiles * transform * (vectors_of(c.channels) + vectors_of(c.filters)));
}

int64_t choose_tile_size(const Convolution& c) {
    return winograd_cost(c, 4) < winograd_cost(c, 2) ? 4 : 2;
}

/// The convolution whose output pixels are tiles, and whose windows are their inputs.
Convolution tiling_of(Convolution c, int64_t m) {
    c.rows.kernel = c.columns.kernel = m + 2;
    c.rows.stride = c.columns.stride = m;
    c.out_h = ceil_div(c.out_h, m);
    c.out_w = ceil_div(c.out_w, m);
    return c;
}

/// Distances of an odd number of cache lines spread a tile's positions over the cache's sets.
int64_t odd_lines(int64_t bytes) {
    return (ceil_div(bytes, line_bytes) | 1) * line_bytes;
}

class Winograd final : public Kernel {
public:
    explicit Winograd(const Problem& problem)
        : c_(cpu_convolution(problem)),
          m_(choose_tile_size(c_)),
          positions_((m_ + 2) * (m_ + 2)),
          tiling_(tiling_of(c_, m_)),
          tiles_(cpu::tile_routines(DType::f32)),
          transforms_(winograd_routines(m_)),
          format_{{problem.dtype(), DType::f32}, round_up(c_.channels, tiles_.lanes)},
          // Whole rows of tiles share the most input.
          cell_tiles_(tiling_.out_w <= 40 ? tiling_.out_w : tiles_.rows),
          block_cells_(choose_block_cells()),
          block_tiles_(block_cells_ * cell_tiles_),
          patches_(tiling_, format_, block_tiles_),
          packer_(problem, c_, tiles_, cpu::pixel_format(problem, c_, tiles_), 1),
          narrowing_(DType::f32, problem.dtype()),
          splits_panels_first_(c_.filters > tiling_.pixels()),
          threads_(problem.threads),
          input_step_(odd_lines(block_tiles_ * format_.bytes())),
          sum_step_(odd_lines(block_tiles_ * packer_.row_bytes(0))),
          group_bytes_((packer_.panels() - 1) * panel_bytes(0) + panel_bytes(packer_.panels() - 1)),
          packed_bytes_(round_up(checked_mul(c_.groups, group_bytes_), line_bytes)),
          zeros_(packer_.row_bytes(0)) {
        at_.patch_offsets = scratch_.add(block_tiles_ * int64_t{sizeof(int64_t)});
        at_.inputs = scratch_.add(positions_ * input_step_);
        // The patches are spent before the first sum is made.
        at_.patches = at_.sums = scratch_.add(std::max(patches_.scratch_bytes(), positions_ * sum_step_));
        at_.pixels = scratch_.add(m_ * m_ * std::min(block_tiles_, tiling_.out_w) * packer_.row_bytes(0));
        for (int64_t tile = 0; tile < block_tiles_; ++tile) {
            input_offsets_.push_back(tile * format_.bytes());
            sum_offsets_.push_back(tile * packer_.row_bytes(0));
        }
    }

    Requirements requirements() const override {
        Requirements needs;
        needs.workspace_bytes = packed_bytes_ + std::max(threads_ * scratch_.bytes(), packer_.panel_bytes(0));
        needs.alignment = line_bytes;
        needs.liberties.error_factor = m_ == 4 ? 32 : 8;
        needs.grid.extents[0] = c_.groups;
        needs.grid.extents[cell_axis()] = ceil_div(tiling_.pixels(), cell_tiles_);
        needs.grid.extents[panel_axis()] = packer_.panels();
        constexpr int64_t worthwhile_steps = 6144;
        needs.grid.min_cells_per_window = ceil_div(worthwhile_steps, cell_tiles_ * positions_ * c_.channels);
        return needs;
    }

    void prepare(const TensorPack& pack) override {
        std::byte* plain = scratch_of(pack, 0);
        for (int64_t group = 0; group < c_.groups; ++group) {
            for (int64_t panel = 0; panel < packer_.panels(); ++panel) {
                packer_.pack(pack, group, panel, plain, nullptr);
                const int64_t row = packer_.row_bytes(panel);
                const int64_t tap = c_.channels * row;
                std::byte* packed = packed_panel(pack, group, panel);
                std::copy_n(plain, row, packed);
                transforms_.transform_filter({plain + cpu::PanelPacker::header_rows * row, 3 * tap, tap}, packed + row,
                                             tap, tap);
            }
        }
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        std::byte* scratch = scratch_of(pack, thread);
        const int64_t cells = window.extent(cell_axis());
        const int64_t tiles = ceil_div(cells, ceil_div(cells, block_cells_)) * cell_tiles_;
        const int64_t end = std::min(window.end[cell_axis()] * cell_tiles_, tiling_.pixels());
        for (int64_t group = window.begin[0]; group < window.end[0]; ++group) {
            for (int64_t first = window.begin[cell_axis()] * cell_tiles_; first < end; first += tiles) {
                const Block block{scratch, group, first, std::min(tiles, end - first)};
                transform_inputs(pack, block);
                for (int64_t panel = window.begin[panel_axis()]; panel < window.end[panel_axis()]; ++panel) {
                    multiply(pack, block, panel);
                    transform_outputs(pack, block, panel);
                }
            }
        }
    }

private:
    struct Block {
        std::byte* scratch;
        int64_t group, first_tile, tiles;
    };

    int cell_axis() const { return splits_panels_first_ ? 2 : 1; }
    int panel_axis() const { return splits_panels_first_ ? 1 : 2; }

    /// Each block streams all the weights, so it needs enough tiles to hide that, and should fit the second cache.
    int64_t choose_block_cells() const {
        constexpr int64_t block_bytes = 512 << 10;
        const int64_t tile_bytes = positions_ * (format_.bytes() + tiles_.columns() * step_bytes);
        const int64_t tiles = std::clamp<int64_t>(block_bytes / tile_bytes, 24, 48);
        return std::min(ceil_div(tiles, cell_tiles_), ceil_div(tiling_.pixels(), cell_tiles_));
    }

    /// A row of biases, then for each position a row for each channel.
    int64_t panel_bytes(int64_t panel) const { return (1 + positions_ * c_.channels) * packer_.row_bytes(panel); }

    std::byte* packed_panel(const TensorPack& pack, int64_t group, int64_t panel) const {
        return static_cast<std::byte*>(pack.workspace) + group * group_bytes_ + panel * panel_bytes(0);
    }

    std::byte* scratch_of(const TensorPack& pack, int thread) const {
        return static_cast<std::byte*>(pack.workspace) + packed_bytes_ + thread * scratch_.bytes();
    }

    void transform_inputs(const TensorPack& pack, const Block& block) const {
        auto* offsets = reinterpret_cast<int64_t*>(block.scratch + at_.patch_offsets);
        const std::byte* patches = patches_.read(pack[0].first<const std::byte>() + block.group * c_.src.group,
                                                 block.first_tile, block.tiles, block.scratch + at_.patches, offsets);
        for (int64_t tile = 0; tile < block.tiles; ++tile) {
            transforms_.transform_input({patches + offsets[tile], patches_.down(), patches_.across()},
                                        block.scratch + at_.inputs + input_offsets_[tile], input_step_,
                                        format_.bytes());
        }
    }

    void multiply(const TensorPack& pack, const Block& block, int64_t panel) const {
        const int64_t row = packer_.row_bytes(panel);
        const cpu::TermRun run{0, c_.channels};
        cpu::PanelProduct product{.row_offsets = input_offsets_.data(),
                                  .runs = &run,
                                  .panel_step = row,
                                  .initial = zeros_.data(),
                                  .dst_offsets = sum_offsets_.data(),
                                  .columns = row / step_bytes,
                                  .ahead = packed_panel(pack, block.group, panel) + row,
                                  .ahead_bytes = c_.channels * row};
        for (int64_t position = 0; position < positions_; ++position) {
            product.rows = block.scratch + at_.inputs + position * input_step_;
            product.dst = block.scratch + at_.sums + position * sum_step_;
            product.panel = std::exchange(product.ahead, product.ahead + product.ahead_bytes);
            tiles_.multiply(product, block.tiles, packer_.vectors(panel));
        }
    }

    void transform_outputs(const TensorPack& pack, const Block& block, int64_t panel) const {
        const int64_t bytes = packer_.row_bytes(panel);
        const int64_t filters = packer_.filters(panel);
        const bool direct = narrowing_.only_copies() && c_.dst.channel == step_bytes && filters % tiles_.lanes == 0;
        const std::byte* bias = packed_panel(pack, block.group, panel);
        std::byte* first =
            pack.output().first<std::byte>() + block.group * c_.dst.group + panel * packer_.columns() * c_.dst.channel;
        cpu::for_each_run(block.first_tile, block.tiles, tiling_.out_h, tiling_.out_w, [&](const PixelRun run) {
            const int64_t rows = std::min(m_, c_.out_h - run.y * m_);
            const int64_t columns = std::min(run.count * m_, c_.out_w - run.x * m_);
            std::byte* dst = first + c_.dst.at(run.image, run.y * m_, run.x * m_);
            const PixelGrid<std::byte> to =
                direct ? PixelGrid<std::byte>{dst, c_.dst.row, c_.dst.column}
                       : PixelGrid<std::byte>{block.scratch + at_.pixels, columns * bytes, bytes};
            for (int64_t tile = 0; tile < run.count; ++tile) {
                const PixelGrid<std::byte> pixels{to.first + tile * m_ * to.across, to.down, to.across};
                if (!transforms_.transform_output(block.scratch + at_.sums + sum_offsets_[run.done + tile], sum_step_,
                                                  bytes, bias, c_.activation, pixels, rows, columns - tile * m_)) {
                    const PixelRun corner{run.image, run.y * m_, (run.x + tile) * m_, 0,
                                          std::min(m_, columns - tile * m_)};
                    convolve_directly(pack, block.group, panel, corner, rows, pixels);
                }
            }
            const int64_t joined = c_.dst.row == columns * c_.dst.column ? rows : 1;
            for (int64_t y = 0; !direct && y < rows; y += joined) {
                narrowing_({to.first + y * to.down, bytes, step_bytes},
                           {dst + y * c_.dst.row, c_.dst.column, c_.dst.channel}, joined * columns, filters);
            }
        });
    }

    /// The transforms subtract, so they turn one infinity into a whole tile of NaNs. Such a tile is done again here.
    void convolve_directly(const TensorPack& pack, int64_t group, int64_t panel, const PixelRun& corner, int64_t rows,
                           PixelGrid<std::byte> to) const {
        const auto* biases = reinterpret_cast<const float*>(packed_panel(pack, group, panel));
        for (int64_t pixel = 0; pixel < rows * corner.count; ++pixel) {
            const int64_t y = pixel / corner.count;
            const int64_t x = pixel % corner.count;
            auto* results = reinterpret_cast<float*>(to.first + y * to.down + x * to.across);
            for (int64_t filter = 0; filter < packer_.filters(panel); ++filter) {
                const std::byte* weights = packer_.weights(pack, group, panel) + filter * c_.weights.image;
                const double sum =
                    window_sum(pack[0], weights, group, {corner.image, corner.y + y, corner.x + x, 0, 1});
                results[filter] =
                    std::clamp(static_cast<float>(sum + biases[filter]), c_.activation.low, c_.activation.high);
            }
        }
    }

    double window_sum(const PackedTensor& src, const std::byte* weights, int64_t group, const PixelRun& pixel) const {
        const auto value_at = [dtype = src.desc->dtype](const std::byte* element) {
            double value = 0;
            if (dtype == DType::f32) {
                return double{*reinterpret_cast<const float*>(element)};
            }
            decode(dtype, element, 1, &value);
            return value;
        };
        double sum = 0;
        for (int64_t tap = 0; tap < 9; ++tap) {
            const int64_t y = pixel.y + tap / 3 - c_.rows.before;
            const int64_t x = pixel.x + tap % 3 - c_.columns.before;
            if (y < 0 || y >= c_.rows.input || x < 0 || x >= c_.columns.input) {
                continue;
            }
            const std::byte* inputs =
                src.first<const std::byte>() + group * c_.src.group + c_.src.at(pixel.image, y, x);
            const std::byte* factors = weights + c_.weights.at(0, tap / 3, tap % 3);
            for (int64_t channel = 0; channel < c_.channels; ++channel) {
                sum += value_at(inputs + channel * c_.src.channel) * value_at(factors + channel * c_.weights.channel);
            }
        }
        return sum;
    }

    Convolution c_;
    /// The side of a tile of outputs.
    int64_t m_;
    int64_t positions_;
    Convolution tiling_;
    const cpu::TileRoutines& tiles_;
    const WinogradRoutines& transforms_;
    cpu::PixelFormat format_;
    int64_t cell_tiles_;
    int64_t block_cells_;
    int64_t block_tiles_;
    cpu::PatchReader patches_;
    cpu::PanelPacker packer_;
    cpu::Conversion narrowing_;
    bool splits_panels_first_;
    int threads_;
    /// From one position to the next.
    int64_t input_step_;
    int64_t sum_step_;
    int64_t group_bytes_;
    int64_t packed_bytes_;
    std::vector<std::byte> zeros_;
    std::vector<int64_t> input_offsets_;
    std::vector<int64_t> sum_offsets_;
    cpu::Layout scratch_;
    struct {
        int64_t patch_offsets, patches, inputs, sums, pixels;
    } at_{};
};

void require_winograd_window(const Problem& problem) {
    require(is_float(problem.dtype()), "winograd takes floats, not {}", dtype_name(problem.dtype()));
    const SlidingWindow window = SlidingWindow::of(problem);
    for (const WindowAxis& axis : {window.rows, window.columns}) {
        require(axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1,
                "winograd takes 3x3 filters with stride and dilation 1, not {}", window.title());
    }
}

/// 16-bit types stay with `direct`, since the error factor would also multiply their own, coarse rounding.
bool winograd_repays(const Problem& problem) {
    const Convolution c = cpu_convolution(problem);
    return problem.dtype() == DType::f32 && std::min(c.channels, c.filters) >= 16 &&
           winograd_cost(c, choose_tile_size(c)) < 0.75 * direct_cost(c);
}

}  // namespace

CpuImplementation cpu_winograd() {
    return {.name = "winograd",
            .configure = [](const Problem& problem) -> std::unique_ptr<Kernel> {
                return std::make_unique<Winograd>(problem);
            },
            .rules = require_winograd_window,
            .suits = winograd_repays};
}

}  // namespace aclbench::conv2d
