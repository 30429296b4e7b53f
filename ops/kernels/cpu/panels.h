#pragma once

#include "op/problem.h"
#include "ops/kernels/cpu/patches.h"
#include "ops/kernels/cpu/tiles.h"

namespace aclbench::cpu {

/// How these tiles want the pixels of a problem's first tensor.
PixelFormat pixel_format(const Problem& problem, const Convolution& convolution, const TileRoutines& tiles);

/// The estimated time to compute one row of results, counted in multiply-adds of vectors.
double row_cost(const TileRoutines& tiles, int64_t filters, int64_t terms);

/// The tiles that should be quickest for a group's filters.
const TileRoutines& choose_tiles(DType dtype, const Convolution& convolution);

/// Whether each step's weights adjoin in their tensor as they do in a panel.
bool can_pack_across(DType dtype, const Convolution& convolution, const TileRoutines& tiles);

/// Packs a group's filters into as few panels as the tiles' width allows; the last may have fewer vectors. A panel has
/// a row of initial sums, a row of scales, a row of what is added after scaling, and a row for each step.
class PanelPacker {
public:
    /// The rows before the steps. The fourth is unused, and keeps the steps of narrow panels aligned.
    static constexpr int64_t header_rows = 4;

    struct Range {
        int64_t first, end;
    };

    /// A run has this many taps, each a pixel of `format`, and is filled up with zeros to a whole number of steps.
    PanelPacker(const Problem& problem, const Convolution& convolution, const TileRoutines& tiles,
                const PixelFormat& format, int64_t taps_per_run);

    /// The number of filters in each panel but the last.
    int64_t columns() const { return columns_; }
    int64_t panels() const { return panels_; }
    int64_t filters(int64_t panel) const { return std::min(columns_, c_.filters - panel * columns_); }
    int64_t vectors(int64_t panel) const { return panel + 1 < panels_ ? vectors_ : last_vectors_; }
    int64_t row_bytes(int64_t panel) const { return vectors(panel) * tiles_.lanes * step_bytes; }
    int64_t run_steps() const { return run_steps_; }
    int64_t steps() const { return steps_; }
    int64_t panel_bytes(int64_t panel) const { return (header_rows + steps()) * row_bytes(panel); }
    int64_t group_bytes() const { return (panels() - 1) * panel_bytes(0) + panel_bytes(panels() - 1); }
    int64_t scratch_bytes() const;
    /// A row's bytes must be summed and multiplied by this to account for the weights' zero point.
    int32_t row_factor() const { return -weights_zero_point_; }

    /// A panel's first weight in its tensor.
    const std::byte* weights(const TensorPack& pack, int64_t group, int64_t panel) const;
    /// Only the header rows.
    void pack_header(const TensorPack& pack, int64_t group, int64_t panel, std::byte* to) const;
    void pack(const TensorPack& pack, int64_t group, int64_t panel, std::byte* to, std::byte* scratch) const;
    /// Packs some steps of the panels, which lie `pitch` bytes apart, into their first rows. Step 0 also fills
    /// the headers and idle lanes. It reads the weights in the order in which they lie, which memory serves much faster
    /// than a strip for each panel.
    void pack_across(const TensorPack& pack, int64_t group, Range panels, Range steps, std::byte* to,
                     int64_t pitch) const;

private:
    void clear_idle_lanes(int64_t panel, int64_t steps, std::byte* body) const;
    void subtract_zero_point_terms(const std::byte* lined_up, int64_t count, std::byte* initial) const;

    Convolution c_;
    const TileRoutines& tiles_;
    /// These are kept because divisions would take much of a small product's time.
    int64_t vectors_;
    int64_t columns_;
    int64_t panels_;
    int64_t last_vectors_;
    Conversion conversion_;
    Conversion bias_conversion_;
    /// The largest integer bias that no sum can carry past 32 bits.
    int32_t bias_room_;
    const MoveRoutines& moves_;
    DealRoutine deal_;
    int64_t tap_bytes_;
    int64_t taps_per_run_;
    int64_t run_steps_;
    int64_t steps_;
    /// Those that the operands still have when they are multiplied.
    int32_t src_zero_point_;
    int32_t weights_zero_point_ = 0;
};

}  // namespace aclbench::cpu
