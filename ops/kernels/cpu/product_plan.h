#pragma once

#include <vector>

#include "ops/kernels/cpu/panels.h"

namespace aclbench::cpu {

/// A block of rows, the slice of a panel that they multiply, and the next slice share the second cache.
int64_t row_block_bytes();

/// When the weights are packed into panels.
enum class Packing {
    /// In `prepare`, because they are constant.
    once,
    /// Each panel just before its first use.
    by_panel,
    /// A chunk's panels together, before the first of them is used.
    by_chunk,
    /// Each slice of a chunk's panels just before its one use, while the panels' sums wait in the cache.
    by_slice,
    /// Never, except for a last panel that does not fill its vectors.
    in_place,
};

/// The part of every sum that one pass over a block's rows adds.
struct Slice {
    int64_t first_run, runs, first_step, steps;
};

/// How the direct product cuts up its work, and where it keeps what. Distances are in bytes.
struct DirectPlan {
    DirectPlan(const Problem& problem, const Convolution& convolution);

    bool packs_across() const { return packing == Packing::by_chunk || packing == Packing::by_slice; }

    Convolution c;
    const TileRoutines& tiles;
    PixelFormat format;
    Packing packing;
    int64_t block_rows;
    PatchReader patches;
    int64_t taps_per_run;
    PanelPacker packer;
    bool quantized;
    /// From what the tiles store to the output's type.
    Conversion narrowing;
    Bounds bounds;
    int threads;
    /// Axes of the grid. The threads should share the larger operand, and each read all of the smaller.
    int row_axis;
    int panel_axis;
    /// The next panel's weights are prefetched where they lie.
    bool fetches_weights;
    bool stores_directly;
    int64_t groups_at_once;
    /// How many rows of src a row of outputs needs that the row before it did not.
    int64_t new_rows;
    /// Most of the bytes between two pixels of src are read.
    bool has_compact_input;
    int64_t dst_ahead = 0;
    /// The output with its evenly spaced rows and images joined.
    int64_t out_h = 0;
    int64_t out_w = 0;

    std::vector<TermRun> whole_runs;
    std::vector<TermRun> runs;
    std::vector<Slice> slices;
    std::vector<int64_t> sum_offsets;

    /// The workspace has the packed weights, then each thread's scratch.
    int64_t packed_bytes = 0;
    int64_t chunk_panels = 0;
    int64_t panel_pitch = 0;
    int64_t sums_pitch = 0;
    Layout scratch;
    struct {
        int64_t panels, packing, patches, row_offsets, dst_offsets, row_terms, sums;
    } at{};

private:
    void join_output_rows();
    void cut_slices();
    void lay_out_workspace();
};

}  // namespace aclbench::cpu
