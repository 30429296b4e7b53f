#include "ops/kernels/cpu/product_plan.h"

#include <unistd.h>

namespace aclbench::cpu {
namespace {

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

bool weights_fit_first_cache(const Convolution& c) {
    return c.channels * c.weights.channel <= 24 << 10;
}

Packing choose_packing(const Problem& problem, const Convolution& c, const TileRoutines& tiles) {
    if (problem.tensors[c.weights_index()].role == Role::constant) {
        return Packing::once;
    }
    if (!can_pack_across(problem.dtype(), c, tiles)) {
        return Packing::by_panel;
    }
    // A tile or two do better to read the weights in place, for as long as the last cache serves them.
    const bool has_few_tiles = c.pixels() <= 2 * tiles.rows;
    const int64_t cached_bytes = has_few_tiles ? int64_t{6} << 20 : row_block_bytes();
    // With this few rows, packing pays only if the packed weights stay in the second cache.
    constexpr int64_t few_rows = 128;
    if (c.pixels() <= few_rows && c.channels * c.filters * step_bytes >= cached_bytes) {
        return Packing::by_slice;
    }
    return has_few_tiles || weights_fit_first_cache(c) ? Packing::in_place : Packing::by_chunk;
}

int64_t choose_taps_per_run(const Convolution& c, const PatchReader& patches, int64_t pixel_bytes) {
    if (patches.lists_taps() || (c.columns.kernel > 1 && patches.across() != pixel_bytes)) {
        return 1;
    }
    return patches.down() == c.columns.kernel * pixel_bytes ? c.taps() : c.columns.kernel;
}

}  // namespace

int64_t row_block_bytes() {
    static const int64_t cache_bytes = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10, 1 << 20);
    return cache_bytes / 8 * 3;
}

DirectPlan::DirectPlan(const Problem& problem, const Convolution& convolution)
    : c(convolution),
      tiles(choose_tiles(problem.dtype(), c)),
      format(pixel_format(problem, c, tiles)),
      packing(choose_packing(problem, c, tiles)),
      block_rows(packing == Packing::by_slice ? c.pixels() : choose_block_rows(c, format, tiles.rows)),
      patches(c, format, block_rows, true),
      taps_per_run(choose_taps_per_run(c, patches, format.bytes())),
      packer(problem, c, tiles, format, taps_per_run),
      quantized(is_quantized(problem.output().dtype)),
      narrowing(is_float(problem.dtype()) ? DType::f32 : problem.output().dtype, problem.output().dtype),
      bounds(bounds_of(c, problem.output())),
      threads(problem.threads),
      row_axis(c.filters * c.taps() > c.pixels() ? 2 : 1),
      panel_axis(3 - row_axis),
      fetches_weights(packing == Packing::in_place && !weights_fit_first_cache(c)),
      stores_directly(narrowing.only_copies() && c.dst.channel == narrowing.target_bytes()),
      groups_at_once(packing == Packing::once && !patches.copies() && interleaves_groups(c, format) ? c.groups : 1),
      new_rows(c.out_h > 1 ? c.rows.stride : 1),
      has_compact_input(c.src.channel == item_size(problem.dtype()) &&
                        c.src.column <= 2 * groups_at_once * c.channels * c.src.channel && new_rows <= c.rows.kernel &&
                        c.columns.stride <= c.columns.kernel) {
    // A tile with few steps ends before its own outputs could be prefetched, so it prefetches a later tile's.
    constexpr int64_t prefetch_latency_steps = 96;
    dst_ahead = prefetch_latency_steps / packer.steps() * tiles.rows * c.dst.column;
    join_output_rows();
    cut_slices();
    lay_out_workspace();
}

void DirectPlan::join_output_rows() {
    out_h = c.out_h;
    out_w = c.out_w;
    if (c.dst.row == out_w * c.dst.column) {
        out_w *= std::exchange(out_h, 1);
        out_w *= c.dst.image == out_w * c.dst.column ? c.images : 1;
    }
}

void DirectPlan::cut_slices() {
    const int64_t count = packing == Packing::by_slice
                              ? ceil_div(packer.steps(), packed_slice_steps)
                              : ceil_div(packer.steps() * packer.row_bytes(0),
                                         slice_bytes_per_lane * tiles.columns() * tiles.steps_at_once());
    const int64_t slice_steps = round_up(ceil_div(packer.steps(), count), tiles.steps_at_once());
    int64_t step = 0;
    for (int64_t tap = 0; tap < c.taps(); tap += taps_per_run) {
        const int64_t start = tap / c.columns.kernel * patches.down() + tap % c.columns.kernel * patches.across();
        const int64_t table = patches.lists_taps() ? tap * block_rows : 0;
        whole_runs.push_back({start, packer.run_steps(), table});
        for (int64_t done = 0; done < packer.run_steps();) {
            if (step % slice_steps == 0) {
                slices.push_back({std::ssize(runs), 0, step, 0});
            }
            const int64_t steps = std::min(packer.run_steps() - done, slice_steps - step % slice_steps);
            runs.push_back({start + done * step_bytes, steps, table});
            ++slices.back().runs;
            slices.back().steps += steps;
            done += steps;
            step += steps;
        }
    }
}

void DirectPlan::lay_out_workspace() {
    chunk_panels = packer.panels();
    if (packing == Packing::once) {
        packed_bytes = round_up(c.groups * packer.group_bytes(), line_bytes);
    } else if (packing == Packing::by_slice) {
        panel_pitch = (PanelPacker::header_rows + slices[0].steps) * packer.row_bytes(0);
        sums_pitch = block_rows * packer.row_bytes(0);
        const int64_t chunks = ceil_div(packer.panels() * (panel_pitch + sums_pitch), row_block_bytes());
        chunk_panels = ceil_div(packer.panels(), chunks);
        at.panels = scratch.add(chunk_panels * panel_pitch);
    } else {
        const int64_t chunks = ceil_div(packer.group_bytes(), repacked_bytes);
        chunk_panels = ceil_div(packer.panels(), chunks);
        // With one block of rows each panel is used once, so all can take one cached place, unless they are
        // packed together.
        panel_pitch = c.pixels() > block_rows || packs_across() ? packer.panel_bytes(0) : 0;
        at.panels = scratch.add((chunk_panels - 1) * panel_pitch + packer.panel_bytes(0));
    }
    at.packing = scratch.add(packer.scratch_bytes());
    at.patches = scratch.add(patches.scratch_bytes());
    at.row_offsets =
        scratch.add((patches.lists_taps() ? c.taps() * block_rows + 1 : block_rows) * int64_t{sizeof(int64_t)});
    at.dst_offsets = scratch.add(block_rows * int64_t{sizeof(int64_t)});
    at.row_terms = scratch.add(block_rows * step_bytes);
    // A narrow row of sums is read as a whole vector.
    at.sums = scratch.add((chunk_panels - 1) * sums_pitch + block_rows * packer.row_bytes(0) + line_bytes);
    for (int64_t row = 0; row < block_rows; ++row) {
        sum_offsets.push_back(row * packer.row_bytes(0));
    }
}

}  // namespace aclbench::cpu
