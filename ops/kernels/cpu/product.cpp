#include "ops/kernels/cpu/product.h"

#include <unistd.h>

#include <span>

#include "ops/kernels/cpu/panels.h"

namespace aclbench::cpu {
namespace {

/// A block of rows, the slice of a panel that they multiply, and the next slice share the second cache.
int64_t row_block_bytes() {
    static const int64_t cache_bytes = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10, 1 << 20);
    return cache_bytes / 8 * 3;
}
constexpr int64_t slice_bytes_per_lane = 3584;
/// A slice that is packed by itself is short, which leaves room in the cache for long runs of each row of weights.
constexpr int64_t packed_slice_steps = 128;
/// Weights that change with each call are packed this much at a time.
constexpr int64_t repacked_bytes = 4 << 20;

/// Whether each pixel holds all groups' channels as the tiles want them. A block of rows then serves one group after
/// the other, while it is in the cache.
bool interleaves_groups(const Convolution& c, const PixelFormat& format) {
    return c.groups > 1 && format.conversion.only_copies() && c.src.channel == format.conversion.target_bytes() &&
           c.src.group == format.bytes() && c.src.column >= c.groups * c.src.group;
}

int64_t choose_block_rows(const Convolution& c, const PixelFormat& format, int64_t tile_rows) {
    const int64_t fresh_taps = std::min(c.rows.kernel, c.rows.stride) * std::min(c.columns.kernel, c.columns.stride);
    const int64_t row_bytes = fresh_taps * format.bytes() * (interleaves_groups(c, format) ? 2 * c.groups : 1);
    // Each block copies the rows of src that it touches, so it should span a few of them.
    const int64_t most_tiles = c.rows.kernel > 1 ? std::clamp<int64_t>(4 * c.out_w / tile_rows, 64, 256) : 64;
    const int64_t tiles = std::clamp<int64_t>(row_block_bytes() / (row_bytes * tile_rows), 10, most_tiles);
    return std::min(tiles * tile_rows, c.pixels());
}

/// Few rows repay packing only if the packed weights stay in the second cache.
bool should_pack_slices(const Problem& problem, const Convolution& c, const TileRoutines& tiles) {
    constexpr int64_t most_rows = 128;
    // A tile or two do better to read the weights in place, for as long as the last cache serves them.
    const int64_t cached_bytes = c.pixels() <= 2 * tiles.rows ? int64_t{6} << 20 : row_block_bytes();
    return problem.tensors[c.weights_index()].role != Role::constant && can_pack_across(problem.dtype(), c, tiles) &&
           c.pixels() <= most_rows && c.channels * c.filters * step_bytes >= cached_bytes;
}

int64_t choose_taps_per_run(const Convolution& c, const PatchReader& patches, int64_t pixel_bytes) {
    if (patches.lists_taps() || (c.columns.kernel > 1 && patches.across() != pixel_bytes)) {
        return 1;
    }
    return patches.down() == c.columns.kernel * pixel_bytes ? c.taps() : c.columns.kernel;
}

class DirectProduct final : public ProductKernel {
public:
    DirectProduct(const Problem& problem, const Convolution& convolution)
        : c_(convolution),
          tiles_(choose_tiles(problem.dtype(), c_)),
          format_(pixel_format(problem, c_, tiles_)),
          packs_slices_(should_pack_slices(problem, c_, tiles_)),
          block_rows_(packs_slices_ ? c_.pixels() : choose_block_rows(c_, format_, tiles_.rows)),
          patches_(c_, format_, block_rows_, true),
          taps_per_run_(choose_taps_per_run(c_, patches_, format_.bytes())),
          packer_(problem, c_, tiles_, format_, taps_per_run_),
          quantized_(is_quantized(problem.output().dtype)),
          narrowing_(is_float(problem.dtype()) ? DType::f32 : problem.output().dtype, problem.output().dtype),
          bounds_(bounds_of(c_, problem.output())),
          prepacked_(problem.tensors[c_.weights_index()].role == Role::constant),
          threads_(problem.threads) {
        constexpr int64_t level_1_cache_bytes = 24 << 10;
        const bool weights_fit_cache = c_.channels * c_.weights.channel <= level_1_cache_bytes;
        const bool lie_like_panels = !prepacked_ && can_pack_across(problem.dtype(), c_, tiles_);
        reads_weights_in_place_ =
            lie_like_panels && !packs_slices_ && (c_.pixels() <= 2 * tiles_.rows || weights_fit_cache);
        fetches_weights_ = reads_weights_in_place_ && !weights_fit_cache;
        packs_across_ = lie_like_panels && !reads_weights_in_place_;
        stores_directly_ = narrowing_.only_copies() && c_.dst.channel == narrowing_.target_bytes();
        splits_panels_first_ = c_.filters * c_.taps() > c_.pixels();
        groups_at_once_ = prepacked_ && !patches_.copies() && interleaves_groups(c_, format_) ? c_.groups : 1;
        new_rows_ = c_.out_h > 1 ? c_.rows.stride : 1;
        has_compact_input_ = c_.src.channel == item_size(problem.dtype()) &&
                             c_.src.column <= 2 * groups_at_once_ * c_.channels * c_.src.channel &&
                             new_rows_ <= c_.rows.kernel && c_.columns.stride <= c_.columns.kernel;
        // A tile with few steps ends before its own outputs could be prefetched, so it prefetches a later tile's.
        constexpr int64_t prefetch_latency_steps = 96;
        dst_ahead_ = prefetch_latency_steps / packer_.steps() * tiles_.rows * c_.dst.column;
        join_output_rows();
        cut_slices();
        lay_out_workspace();
    }

    Requirements requirements() const override {
        Requirements needs;
        needs.workspace_bytes = checked_add(packed_bytes_, checked_mul(threads_, scratch_.bytes()));
        needs.alignment = line_bytes;
        needs.packed_inputs.assign(prepacked_ ? 1 : 0, c_.weights_index());
        needs.grid.extents[0] = c_.groups;
        needs.grid.extents[row_axis()] = ceil_div(c_.pixels(), tiles_.rows);
        needs.grid.extents[panel_axis()] = packer_.panels();
        constexpr int64_t worthwhile_steps = 1024;
        needs.grid.min_cells_per_window = ceil_div(worthwhile_steps, packer_.steps());
        return needs;
    }

    int64_t packed_bytes() const override { return packed_bytes_; }
    int64_t scratch_bytes() const override { return scratch_.bytes(); }
    void prepare(const TensorPack& pack) override { pack_weights(pack, scratch_of(pack, 0)); }
    void run(const TensorPack& pack, const Window& window, int thread) const override {
        multiply(pack, window, scratch_of(pack, thread));
    }

    void pack_weights(const TensorPack& pack, std::byte* scratch) const override {
        for (int64_t group = 0; prepacked_ && group < c_.groups; ++group) {
            for (int64_t panel = 0; panel < packer_.panels(); ++panel) {
                packer_.pack(pack, group, panel, packed_panel(pack, group, panel), scratch + at_.packing);
            }
        }
    }

    void multiply(const TensorPack& pack, const Window& window, std::byte* scratch) const override {
        const int64_t begin = window.begin[row_axis()] * tiles_.rows;
        const int64_t end = std::min(window.end[row_axis()] * tiles_.rows, c_.pixels());
        const int64_t blocks = ceil_div(end - begin, block_rows_);
        const int64_t rows = std::min(block_rows_, round_up(ceil_div(end - begin, blocks), tiles_.rows));
        const int64_t last_panel = window.end[panel_axis()];
        Block block{};
        for (int64_t first = window.begin[0]; first < window.end[0]; first += groups_at_once_) {
            const int64_t end_group = std::min(first + groups_at_once_, window.end[0]);
            for (int64_t panel = window.begin[panel_axis()]; panel < last_panel; panel += chunk_panels_) {
                for (int64_t row = begin; row < end; row += rows) {
                    for (int64_t group = first; group < end_group; ++group) {
                        block = {.group = group,
                                 .first_row = row,
                                 .rows = std::min(rows, end - row),
                                 .first_panel = panel,
                                 .end_panel = std::min(panel + chunk_panels_, last_panel),
                                 .packs = !prepacked_ && row == begin,
                                 .has_offsets = block.rows > 0 && block.first_row == row};
                        run_block(pack, scratch, block);
                    }
                }
            }
        }
    }

private:
    /// The part of every sum that one pass over a block's rows adds.
    struct Slice {
        int64_t first_run, runs, first_step, steps;
    };

    struct Block {
        int64_t group, first_row, rows, first_panel, end_panel;
        bool packs;
        /// The block before it had the same rows, and has left their offsets in the scratch memory.
        bool has_offsets;
    };

    /// The threads should share the larger operand, and each read all of the smaller.
    int row_axis() const { return splits_panels_first_ ? 2 : 1; }
    int panel_axis() const { return splits_panels_first_ ? 1 : 2; }

    void join_output_rows() {
        out_h_ = c_.out_h;
        out_w_ = c_.out_w;
        if (c_.dst.row == out_w_ * c_.dst.column) {
            out_w_ *= std::exchange(out_h_, 1);
            out_w_ *= c_.dst.image == out_w_ * c_.dst.column ? c_.images : 1;
        }
    }

    void cut_slices() {
        const int64_t slices = packs_slices_
                                   ? ceil_div(packer_.steps(), packed_slice_steps)
                                   : ceil_div(packer_.steps() * packer_.row_bytes(0),
                                              slice_bytes_per_lane * tiles_.columns() * tiles_.steps_at_once());
        const int64_t slice_steps = round_up(ceil_div(packer_.steps(), slices), tiles_.steps_at_once());
        int64_t step = 0;
        for (int64_t tap = 0; tap < c_.taps(); tap += taps_per_run_) {
            const int64_t start =
                tap / c_.columns.kernel * patches_.down() + tap % c_.columns.kernel * patches_.across();
            const int64_t table = patches_.lists_taps() ? tap * block_rows_ : 0;
            whole_runs_.push_back({start, packer_.run_steps(), table});
            for (int64_t done = 0; done < packer_.run_steps();) {
                if (step % slice_steps == 0) {
                    slices_.push_back({std::ssize(runs_), 0, step, 0});
                }
                const int64_t steps = std::min(packer_.run_steps() - done, slice_steps - step % slice_steps);
                runs_.push_back({start + done * step_bytes, steps, table});
                ++slices_.back().runs;
                slices_.back().steps += steps;
                done += steps;
                step += steps;
            }
        }
    }

    void lay_out_workspace() {
        chunk_panels_ = packer_.panels();
        if (prepacked_) {
            packed_bytes_ = round_up(c_.groups * packer_.group_bytes(), line_bytes);
        } else if (packs_slices_) {
            panel_pitch_ = (PanelPacker::header_rows + slices_[0].steps) * packer_.row_bytes(0);
            sums_pitch_ = block_rows_ * packer_.row_bytes(0);
            const int64_t chunks = ceil_div(packer_.panels() * (panel_pitch_ + sums_pitch_), row_block_bytes());
            chunk_panels_ = ceil_div(packer_.panels(), chunks);
            at_.panels = scratch_.add(chunk_panels_ * panel_pitch_);
        } else {
            const int64_t chunks = ceil_div(packer_.group_bytes(), repacked_bytes);
            chunk_panels_ = ceil_div(packer_.panels(), chunks);
            // With one block of rows each panel is used once, so all can take one cached place, unless they are
            // packed together.
            panel_pitch_ = c_.pixels() > block_rows_ || packs_across_ ? packer_.panel_bytes(0) : 0;
            at_.panels = scratch_.add((chunk_panels_ - 1) * panel_pitch_ + packer_.panel_bytes(0));
        }
        at_.packing = scratch_.add(packer_.scratch_bytes());
        at_.patches = scratch_.add(patches_.scratch_bytes());
        at_.row_offsets = scratch_.add((patches_.lists_taps() ? c_.taps() * block_rows_ + 1 : block_rows_) *
                                       int64_t{sizeof(int64_t)});
        at_.dst_offsets = scratch_.add(block_rows_ * int64_t{sizeof(int64_t)});
        at_.row_terms = scratch_.add(block_rows_ * step_bytes);
        // A narrow row of sums is read as a whole vector.
        at_.sums = scratch_.add((chunk_panels_ - 1) * sums_pitch_ + block_rows_ * packer_.row_bytes(0) + line_bytes);
        for (int64_t row = 0; row < block_rows_; ++row) {
            sum_offsets_.push_back(row * packer_.row_bytes(0));
        }
    }

    std::byte* scratch_of(const TensorPack& pack, int thread) const {
        return static_cast<std::byte*>(pack.workspace) + packed_bytes_ + thread * scratch_.bytes();
    }

    std::byte* packed_panel(const TensorPack& pack, int64_t group, int64_t panel) const {
        return static_cast<std::byte*>(pack.workspace) + group * packer_.group_bytes() + panel * packer_.panel_bytes(0);
    }

    /// Sets up all that the block's panels share.
    PanelProduct read_rows(const TensorPack& pack, std::byte* scratch, const Block& block) const {
        auto* row_offsets = reinterpret_cast<int64_t*>(scratch + at_.row_offsets);
        const std::byte* src = pack[c_.src_index()].first<const std::byte>() + block.group * c_.src.group;
        if (!block.has_offsets || patches_.copies()) {
            src = patches_.read(src, block.first_row, block.rows, scratch + at_.patches, row_offsets);
        }
        PanelProduct product{.rows = src,
                             .row_offsets = row_offsets,
                             .runs = whole_runs_.data(),
                             .run_count = std::ssize(whole_runs_),
                             .low = bounds_.low,
                             .high = bounds_.high,
                             .zero_point = pack.output().desc->quant.zero_point,
                             .descends = fetches_weights_,
                             .dst_ahead = dst_ahead_};
        if (patches_.lists_taps() && format_.border == 0) {
            product.zeros_offset = row_offsets[c_.taps() * block_rows_];
        }
        if (packer_.row_factor() != 0) {
            auto* terms = reinterpret_cast<int32_t*>(scratch + at_.row_terms);
            tiles_.sum_rows(product, block.rows, taps_per_run_ * format_.bytes(), false, packer_.row_factor(), terms);
            product.row_terms = scratch + at_.row_terms;
        } else if (c_.is_transposed && pack.tensors.size() == 4) {
            product.row_terms = pack[2].first<const std::byte>() + block.first_row * step_bytes;
        }
        return product;
    }

    /// Points `product` at a panel, which it packs if need be.
    void select_panel(const TensorPack& pack, std::byte* scratch, const Block& block, int64_t panel,
                      PanelProduct& product) const {
        std::byte* packed = prepacked_ ? packed_panel(pack, block.group, panel)
                                       : scratch + at_.panels + (panel - block.first_panel) * panel_pitch_;
        product.panel_step = packer_.row_bytes(panel);
        product.initial = packed;
        product.scales = packed + product.panel_step;
        product.excesses = packed + 2 * product.panel_step;
        product.panel = packed + PanelPacker::header_rows * product.panel_step;
        if (reads_weights_in_place_ && packer_.filters(panel) % tiles_.lanes == 0) {
            packer_.pack_header(pack, block.group, panel, packed);
            product.panel = packer_.weights(pack, block.group, panel);
            product.panel_step = c_.weights.channel;
        } else if (block.packs && !packs_across_) {
            packer_.pack(pack, block.group, panel, packed, scratch + at_.packing);
        }
    }

    /// Chooses what to prefetch during a slice: the next slice in the workspace, the weights that will be packed next,
    /// or else the next block's input.
    void look_ahead(const TensorPack& pack, const Block& block, int64_t panel, const Slice& slice,
                    PanelProduct& product) const {
        const bool has_next_panel = panel + 1 < block.end_panel;
        product.ahead_bytes = product.ahead_stride = 0;
        if (packs_slices_) {
            // Each panel takes its share of the next slice's rows, as far as it has tiles for them.
            const int64_t panels = block.end_panel - block.first_panel;
            const bool is_last = &slice == &slices_.back();
            const int64_t step = (is_last ? 0 : slice.first_step + slice.steps) +
                                 (panel - block.first_panel) * slices_[0].steps / panels;
            product.ahead = packer_.weights(pack, block.group, is_last ? block.end_panel : block.first_panel) +
                            step * c_.weights.channel;
            product.ahead_bytes = panels * packer_.row_bytes(0);
            product.ahead_stride = c_.weights.channel;
        } else if ((!block.packs || packs_across_) && (has_next_panel || &slice != &slices_.back())) {
            product.ahead_bytes = slice.steps * product.panel_step;
            product.ahead = product.panel + product.ahead_bytes;
        } else if (fetches_weights_ && has_next_panel) {
            product.ahead = packer_.weights(pack, block.group, panel + 1) + slice.first_step * c_.weights.channel;
            product.ahead_bytes = packer_.row_bytes(panel + 1);
            product.ahead_stride = c_.weights.channel;
        } else if (!has_next_panel && &slice == &slices_.back()) {
            std::tie(product.ahead, product.ahead_bytes) = next_input(pack, block);
        }
    }

    /// The start and length of the input that the next block reads and this one does not. It is only an estimate, for
    /// prefetching, and is empty if that input is scattered.
    std::pair<const std::byte*, int64_t> next_input(const TensorPack& pack, const Block& block) const {
        const int64_t first = block.first_row + block.rows;
        if (first == c_.pixels() && !prepacked_ && block.group + 1 < c_.groups) {
            return {packer_.weights(pack, block.group + 1, 0), std::min(c_.weights.group, row_block_bytes())};
        }
        if (first == c_.pixels() || !has_compact_input_) {
            return {nullptr, 0};
        }
        const auto newest_input = [&](int64_t pixel) {
            const int64_t row = pixel / c_.out_w;
            const int64_t y = c_.rows.start(row % c_.out_h) + c_.rows.reach() - new_rows_;
            return c_.src.at(row / c_.out_h, std::clamp<int64_t>(y, 0, c_.rows.input - 1), 0) +
                   pixel % c_.out_w * c_.columns.stride * new_rows_ * c_.src.column;
        };
        const int64_t start = newest_input(first);
        const int64_t bytes = std::max<int64_t>(0, newest_input(std::min(first + block.rows, c_.pixels() - 1)) - start);
        // If the groups are interleaved in each pixel, each group prefetches an equal part of the range.
        const int64_t part = bytes / groups_at_once_;
        return {pack[c_.src_index()].first<const std::byte>() + start +
                    block.group * (groups_at_once_ > 1 ? part : c_.src.group),
                part};
    }

    void run_block(const TensorPack& pack, std::byte* scratch, const Block& block) const {
        PanelProduct rows = read_rows(pack, scratch, block);
        auto* dst_offsets = reinterpret_cast<int64_t*>(scratch + at_.dst_offsets);
        if (!block.has_offsets) {
            for_each_run(block.first_row, block.rows, out_h_, out_w_, [&](const PixelRun run) {
                const int64_t start = c_.dst.at(run.image, run.y, run.x);
                const int64_t step = c_.dst.column;
                for (int64_t i = 0; i < run.count; ++i) {
                    dst_offsets[run.done + i] = start + i * step;
                }
            });
        }

        const std::span<const Slice> all = slices_;
        const size_t at_once = packs_slices_ ? 1 : all.size();
        for (size_t first = 0; first < all.size(); first += at_once) {
            const auto slices = all.subspan(first, at_once);
            if (block.packs && packs_across_) {
                packer_.pack_across(pack, block.group, {block.first_panel, block.end_panel},
                                    {slices.front().first_step, slices.back().first_step + slices.back().steps},
                                    scratch + at_.panels, panel_pitch_);
            }
            for (int64_t panel = block.first_panel; panel < block.end_panel; ++panel) {
                run_panel(pack, scratch, block, panel, slices, rows);
            }
        }
    }

    void run_panel(const TensorPack& pack, std::byte* scratch, const Block& block, int64_t panel,
                   std::span<const Slice> slices, PanelProduct& product) const {
        const auto* dst_offsets = reinterpret_cast<const int64_t*>(scratch + at_.dst_offsets);
        std::byte* sums = scratch + at_.sums + (panel - block.first_panel) * sums_pitch_;
        std::byte* dst =
            pack.output().first<std::byte>() + block.group * c_.dst.group + panel * packer_.columns() * c_.dst.channel;
        const bool direct = stores_directly_ && (!quantized_ || packer_.filters(panel) % tiles_.lanes == 0);
        const std::byte* row_terms = product.row_terms;
        select_panel(pack, scratch, block, panel, product);
        for (const Slice& slice : slices) {
            const bool last = &slice == &slices_.back();
            const bool first = slice.first_step == 0;
            product.initial = first ? product.initial : sums;
            product.initial_step = first ? 0 : packer_.row_bytes(0);
            product.row_terms = first ? row_terms : nullptr;
            product.runs = &runs_[slice.first_run];
            product.run_count = slice.runs;
            product.finishes = last && (quantized_ || bounds_.clamps());
            product.dst = last && direct ? dst : sums;
            product.dst_offsets = last && direct ? dst_offsets : sum_offsets_.data();
            product.columns = last && direct ? packer_.filters(panel) : packer_.row_bytes(panel) / step_bytes;
            look_ahead(pack, block, panel, slice, product);
            product.prefetches_dst = last && direct && !quantized_;
            tiles_.multiply(product, block.rows, packer_.vectors(panel));
            product.panel += slice.steps * product.panel_step;
        }
        product.row_terms = row_terms;
        if (!direct && &slices.back() == &slices_.back()) {
            const SourceMatrix results{sums, packer_.row_bytes(0), quantized_ ? 1 : step_bytes};
            for_each_run(block.first_row, block.rows, out_h_, out_w_, [&](const PixelRun run) {
                narrowing_(results.from(run.done, 0), {dst + dst_offsets[run.done], c_.dst.column, c_.dst.channel},
                           run.count, packer_.filters(panel));
            });
        }
    }

    Convolution c_;
    const TileRoutines& tiles_;
    PixelFormat format_;
    /// Each slice of a chunk's panels is packed just before its one use, while the panels' sums wait in the cache.
    bool packs_slices_;
    int64_t block_rows_;
    PatchReader patches_;
    int64_t taps_per_run_;
    PanelPacker packer_;
    bool quantized_;
    /// From what the tiles store to the output's type.
    Conversion narrowing_;
    Bounds bounds_;
    bool prepacked_;
    int threads_;
    /// Few rows would not repay packing.
    bool reads_weights_in_place_;
    /// The next panel's weights are prefetched where they lie.
    bool fetches_weights_;
    /// A chunk's panels are packed together, before the first of them is used.
    bool packs_across_;
    bool stores_directly_;
    bool splits_panels_first_;
    /// Most of the bytes between two pixels of src are read.
    bool has_compact_input_;
    /// How many rows of src a row of outputs needs that the row before it did not.
    int64_t new_rows_;
    int64_t groups_at_once_;
    int64_t dst_ahead_;
    /// The output with its evenly spaced rows and images joined.
    int64_t out_h_ = 0;
    int64_t out_w_ = 0;

    std::vector<TermRun> whole_runs_;
    std::vector<TermRun> runs_;
    std::vector<Slice> slices_;
    std::vector<int64_t> sum_offsets_;

    /// The workspace has the packed weights, then each thread's scratch.
    int64_t packed_bytes_ = 0;
    int64_t chunk_panels_ = 0;
    int64_t panel_pitch_ = 0;
    int64_t sums_pitch_ = 0;
    Layout scratch_;
    struct {
        int64_t panels, packing, patches, row_offsets, dst_offsets, row_terms, sums;
    } at_{};
};

}  // namespace

std::unique_ptr<ProductKernel> make_direct_product(const Problem& problem, const Convolution& convolution) {
    return std::make_unique<DirectProduct>(problem, convolution);
}

}  // namespace aclbench::cpu
