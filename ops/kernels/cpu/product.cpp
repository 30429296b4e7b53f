#include "ops/kernels/cpu/product.h"

#include <span>

#include "ops/kernels/cpu/product_plan.h"

namespace aclbench::cpu {
namespace {

class DirectProduct final : public ProductKernel {
public:
    DirectProduct(const Problem& problem, const Convolution& convolution) : plan_(problem, convolution) {}

    Requirements requirements() const override {
        Requirements needs;
        needs.workspace_bytes = checked_add(plan_.packed_bytes, checked_mul(plan_.threads, plan_.scratch.bytes()));
        needs.alignment = line_bytes;
        needs.packed_inputs.assign(plan_.packing == Packing::once ? 1 : 0, c_.weights_index());
        needs.grid.extents[0] = c_.groups;
        needs.grid.extents[plan_.row_axis] = ceil_div(c_.pixels(), plan_.tiles.rows);
        needs.grid.extents[plan_.panel_axis] = plan_.packer.panels();
        constexpr int64_t worthwhile_steps = 1024;
        needs.grid.min_cells_per_window = ceil_div(worthwhile_steps, plan_.packer.steps());
        return needs;
    }

    int64_t packed_bytes() const override { return plan_.packed_bytes; }
    int64_t scratch_bytes() const override { return plan_.scratch.bytes(); }
    void prepare(const TensorPack& pack) override { pack_weights(pack, scratch_of(pack, 0)); }
    void run(const TensorPack& pack, const Window& window, int thread) const override {
        multiply(pack, window, scratch_of(pack, thread));
    }

    void pack_weights(const TensorPack& pack, std::byte* scratch) const override {
        for (int64_t group = 0; plan_.packing == Packing::once && group < c_.groups; ++group) {
            for (int64_t panel = 0; panel < plan_.packer.panels(); ++panel) {
                plan_.packer.pack(pack, group, panel, packed_panel(pack, group, panel), scratch + plan_.at.packing);
            }
        }
    }

    void multiply(const TensorPack& pack, const Window& window, std::byte* scratch) const override {
        const int64_t begin = window.begin[plan_.row_axis] * plan_.tiles.rows;
        const int64_t end = std::min(window.end[plan_.row_axis] * plan_.tiles.rows, c_.pixels());
        const int64_t blocks = ceil_div(end - begin, plan_.block_rows);
        const int64_t rows = std::min(plan_.block_rows, round_up(ceil_div(end - begin, blocks), plan_.tiles.rows));
        const int64_t last_panel = window.end[plan_.panel_axis];
        Block block{};
        for (int64_t first = window.begin[0]; first < window.end[0]; first += plan_.groups_at_once) {
            const int64_t end_group = std::min(first + plan_.groups_at_once, window.end[0]);
            for (int64_t panel = window.begin[plan_.panel_axis]; panel < last_panel; panel += plan_.chunk_panels) {
                for (int64_t row = begin; row < end; row += rows) {
                    for (int64_t group = first; group < end_group; ++group) {
                        block = {.group = group,
                                 .first_row = row,
                                 .rows = std::min(rows, end - row),
                                 .first_panel = panel,
                                 .end_panel = std::min(panel + plan_.chunk_panels, last_panel),
                                 .packs = plan_.packing != Packing::once && row == begin,
                                 .has_offsets = block.rows > 0 && block.first_row == row};
                        run_block(pack, scratch, block);
                    }
                }
            }
        }
    }

private:
    struct Block {
        int64_t group, first_row, rows, first_panel, end_panel;
        bool packs;
        /// The block before it had the same rows, and has left their offsets in the scratch memory.
        bool has_offsets;
    };

    std::byte* scratch_of(const TensorPack& pack, int thread) const {
        return static_cast<std::byte*>(pack.workspace) + plan_.packed_bytes + thread * plan_.scratch.bytes();
    }

    std::byte* packed_panel(const TensorPack& pack, int64_t group, int64_t panel) const {
        return static_cast<std::byte*>(pack.workspace) + group * plan_.packer.group_bytes() +
               panel * plan_.packer.panel_bytes(0);
    }

    /// Sets up all that the block's panels share.
    PanelProduct read_rows(const TensorPack& pack, std::byte* scratch, const Block& block) const {
        auto* row_offsets = reinterpret_cast<int64_t*>(scratch + plan_.at.row_offsets);
        const std::byte* src = pack[c_.src_index()].first<const std::byte>() + block.group * c_.src.group;
        if (!block.has_offsets || plan_.patches.copies()) {
            src = plan_.patches.read(src, block.first_row, block.rows, scratch + plan_.at.patches, row_offsets);
        }
        PanelProduct product{.rows = src,
                             .row_offsets = row_offsets,
                             .runs = plan_.whole_runs.data(),
                             .run_count = std::ssize(plan_.whole_runs),
                             .low = plan_.bounds.low,
                             .high = plan_.bounds.high,
                             .zero_point = pack.output().desc->quant.zero_point,
                             .descends = plan_.fetches_weights,
                             .dst_ahead = plan_.dst_ahead};
        if (plan_.patches.lists_taps() && plan_.format.border == 0) {
            product.zeros_offset = row_offsets[c_.taps() * plan_.block_rows];
        }
        if (plan_.packer.row_factor() != 0) {
            auto* terms = reinterpret_cast<int32_t*>(scratch + plan_.at.row_terms);
            plan_.tiles.sum_rows(product, block.rows, plan_.taps_per_run * plan_.format.bytes(), false,
                                 plan_.packer.row_factor(), terms);
            product.row_terms = scratch + plan_.at.row_terms;
        } else if (c_.is_transposed && pack.tensors.size() == 4) {
            product.row_terms = pack[2].first<const std::byte>() + block.first_row * step_bytes;
        }
        return product;
    }

    /// Points `product` at a panel, which it packs if need be.
    void select_panel(const TensorPack& pack, std::byte* scratch, const Block& block, int64_t panel,
                      PanelProduct& product) const {
        std::byte* packed = plan_.packing == Packing::once
                                ? packed_panel(pack, block.group, panel)
                                : scratch + plan_.at.panels + (panel - block.first_panel) * plan_.panel_pitch;
        product.panel_step = plan_.packer.row_bytes(panel);
        product.initial = packed;
        product.scales = packed + product.panel_step;
        product.excesses = packed + 2 * product.panel_step;
        product.panel = packed + PanelPacker::header_rows * product.panel_step;
        if (plan_.packing == Packing::in_place && plan_.packer.filters(panel) % plan_.tiles.lanes == 0) {
            plan_.packer.pack_header(pack, block.group, panel, packed);
            product.panel = plan_.packer.weights(pack, block.group, panel);
            product.panel_step = c_.weights.channel;
        } else if (block.packs && !plan_.packs_across()) {
            plan_.packer.pack(pack, block.group, panel, packed, scratch + plan_.at.packing);
        }
    }

    /// Chooses what to prefetch during a slice: the next slice in the workspace, the weights that will be packed next,
    /// or else the next block's input.
    void look_ahead(const TensorPack& pack, const Block& block, int64_t panel, const Slice& slice,
                    PanelProduct& product) const {
        const bool has_next_panel = panel + 1 < block.end_panel;
        product.ahead_bytes = product.ahead_stride = 0;
        if (plan_.packing == Packing::by_slice) {
            // Each panel takes its share of the next slice's rows, as far as it has tiles for them.
            const int64_t panels = block.end_panel - block.first_panel;
            const bool is_last = &slice == &plan_.slices.back();
            const int64_t step = (is_last ? 0 : slice.first_step + slice.steps) +
                                 (panel - block.first_panel) * plan_.slices[0].steps / panels;
            product.ahead = plan_.packer.weights(pack, block.group, is_last ? block.end_panel : block.first_panel) +
                            step * c_.weights.channel;
            product.ahead_bytes = panels * plan_.packer.row_bytes(0);
            product.ahead_stride = c_.weights.channel;
        } else if ((!block.packs || plan_.packs_across()) && (has_next_panel || &slice != &plan_.slices.back())) {
            product.ahead_bytes = slice.steps * product.panel_step;
            product.ahead = product.panel + product.ahead_bytes;
        } else if (plan_.fetches_weights && has_next_panel) {
            product.ahead = plan_.packer.weights(pack, block.group, panel + 1) + slice.first_step * c_.weights.channel;
            product.ahead_bytes = plan_.packer.row_bytes(panel + 1);
            product.ahead_stride = c_.weights.channel;
        } else if (!has_next_panel && &slice == &plan_.slices.back()) {
            std::tie(product.ahead, product.ahead_bytes) = next_input(pack, block);
        }
    }

    /// The start and length of the input that the next block reads and this one does not. It is only an estimate, for
    /// prefetching, and is empty if that input is scattered.
    std::pair<const std::byte*, int64_t> next_input(const TensorPack& pack, const Block& block) const {
        const int64_t first = block.first_row + block.rows;
        if (first == c_.pixels() && plan_.packing != Packing::once && block.group + 1 < c_.groups) {
            return {plan_.packer.weights(pack, block.group + 1, 0), std::min(c_.weights.group, row_block_bytes())};
        }
        if (first == c_.pixels() || !plan_.has_compact_input) {
            return {nullptr, 0};
        }
        const auto newest_input = [&](int64_t pixel) {
            const int64_t row = pixel / c_.out_w;
            const int64_t y = c_.rows.start(row % c_.out_h) + c_.rows.reach() - plan_.new_rows;
            return c_.src.at(row / c_.out_h, std::clamp<int64_t>(y, 0, c_.rows.input - 1), 0) +
                   pixel % c_.out_w * c_.columns.stride * plan_.new_rows * c_.src.column;
        };
        const int64_t start = newest_input(first);
        const int64_t bytes = std::max<int64_t>(0, newest_input(std::min(first + block.rows, c_.pixels() - 1)) - start);
        // If the groups are interleaved in each pixel, each group prefetches an equal part of the range.
        const int64_t part = bytes / plan_.groups_at_once;
        return {pack[c_.src_index()].first<const std::byte>() + start +
                    block.group * (plan_.groups_at_once > 1 ? part : c_.src.group),
                part};
    }

    void run_block(const TensorPack& pack, std::byte* scratch, const Block& block) const {
        PanelProduct rows = read_rows(pack, scratch, block);
        auto* dst_offsets = reinterpret_cast<int64_t*>(scratch + plan_.at.dst_offsets);
        if (!block.has_offsets) {
            for_each_run(block.first_row, block.rows, plan_.out_h, plan_.out_w, [&](const PixelRun run) {
                list_offsets(run, c_.dst.at(run.image, run.y, run.x), c_.dst.column, dst_offsets);
            });
        }

        const std::span<const Slice> all = plan_.slices;
        const size_t at_once = plan_.packing == Packing::by_slice ? 1 : all.size();
        for (size_t first = 0; first < all.size(); first += at_once) {
            const auto slices = all.subspan(first, at_once);
            if (block.packs && plan_.packs_across()) {
                plan_.packer.pack_across(pack, block.group, {block.first_panel, block.end_panel},
                                         {slices.front().first_step, slices.back().first_step + slices.back().steps},
                                         scratch + plan_.at.panels, plan_.panel_pitch);
            }
            for (int64_t panel = block.first_panel; panel < block.end_panel; ++panel) {
                run_panel(pack, scratch, block, panel, slices, rows);
            }
        }
    }

    void run_panel(const TensorPack& pack, std::byte* scratch, const Block& block, int64_t panel,
                   std::span<const Slice> slices, PanelProduct& product) const {
        const auto* dst_offsets = reinterpret_cast<const int64_t*>(scratch + plan_.at.dst_offsets);
        std::byte* sums = scratch + plan_.at.sums + (panel - block.first_panel) * plan_.sums_pitch;
        std::byte* dst = pack.output().first<std::byte>() + block.group * c_.dst.group +
                         panel * plan_.packer.columns() * c_.dst.channel;
        const bool direct =
            plan_.stores_directly && (!plan_.quantized || plan_.packer.filters(panel) % plan_.tiles.lanes == 0);
        const std::byte* row_terms = product.row_terms;
        select_panel(pack, scratch, block, panel, product);
        for (const Slice& slice : slices) {
            const bool last = &slice == &plan_.slices.back();
            const bool first = slice.first_step == 0;
            product.initial = first ? product.initial : sums;
            product.initial_step = first ? 0 : plan_.packer.row_bytes(0);
            product.row_terms = first ? row_terms : nullptr;
            product.runs = &plan_.runs[slice.first_run];
            product.run_count = slice.runs;
            product.finishes = last && (plan_.quantized || plan_.bounds.clamps());
            product.dst = last && direct ? dst : sums;
            product.dst_offsets = last && direct ? dst_offsets : plan_.sum_offsets.data();
            product.columns = last && direct ? plan_.packer.filters(panel) : plan_.packer.row_bytes(panel) / step_bytes;
            look_ahead(pack, block, panel, slice, product);
            product.prefetches_dst = last && direct && !plan_.quantized;
            plan_.tiles.multiply(product, block.rows, plan_.packer.vectors(panel));
            product.panel += slice.steps * product.panel_step;
        }
        product.row_terms = row_terms;
        if (!direct && &slices.back() == &plan_.slices.back()) {
            const SourceMatrix results{sums, plan_.packer.row_bytes(0), plan_.quantized ? 1 : step_bytes};
            for_each_run(block.first_row, block.rows, plan_.out_h, plan_.out_w, [&](const PixelRun run) {
                plan_.narrowing(results.from(run.done, 0), {dst + dst_offsets[run.done], c_.dst.column, c_.dst.channel},
                                run.count, plan_.packer.filters(panel));
            });
        }
    }

    const DirectPlan plan_;
    const Convolution& c_ = plan_.c;
};

}  // namespace

std::unique_ptr<ProductKernel> make_direct_product(const Problem& problem, const Convolution& convolution) {
    return std::make_unique<DirectProduct>(problem, convolution);
}

}  // namespace aclbench::cpu
