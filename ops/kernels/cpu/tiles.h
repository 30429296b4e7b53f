#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/dtype.h"

namespace aclbench::cpu {

/// One step of a sum takes this much of a row, and as much for each column from a panel.
constexpr int64_t step_bytes = 4;

/// What those bytes are.
enum class Operands {
    f32,
    /// For few columns. A vector holds four steps of each of its columns, so steps come in fours.
    f32_quads,
    bf16_pairs,
    /// Both operands less their zero points.
    s16_pairs,
    /// Unsigned in the rows and signed in the panel.
    byte_quads,
};

/// Steps that follow each other in every row, from `offset` bytes after its start.
struct TermRun {
    int64_t offset;
    int64_t steps;
    /// The index in `row_offsets` at which this run's table of offsets starts.
    int64_t table = 0;
};

/// Rows times a panel of a few vectors of columns. The sums have 32 bits. Distances are in bytes.
struct PanelProduct {
    const std::byte* rows = nullptr;
    const int64_t* row_offsets = nullptr;
    /// An offset at which there are only zeros. A tile may skip a run if all its rows have this offset.
    int64_t zeros_offset = INT64_MIN;
    const TermRun* runs = nullptr;
    int64_t run_count = 1;
    const std::byte* panel = nullptr;
    int64_t panel_step = 0;
    /// What the sums start from, and the step between its rows.
    const std::byte* initial = nullptr;
    int64_t initial_step = 0;
    /// One value to add to each row of sums, unless null.
    const std::byte* row_terms = nullptr;

    std::byte* dst = nullptr;
    const int64_t* dst_offsets = nullptr;
    /// How many sums of each row are stored. Results of one byte are stored as whole vectors.
    int64_t columns = 0;
    /// Floats are clamped, and integers are scaled and clamped to bytes. Otherwise the sums are stored as they are.
    bool finishes = false;
    const std::byte* scales = nullptr;
    /// What is added after scaling: the part of a bias that would overflow the sum.
    const std::byte* excesses = nullptr;
    float low = 0;
    float high = 0;
    int32_t zero_point = 0;

    /// What will be needed next, to be prefetched meanwhile.
    const std::byte* ahead = nullptr;
    int64_t ahead_bytes = 0;
    /// Unless 0, there are rows of `ahead_bytes`, this far apart. Each tile takes one row or, if it `descends`, a
    /// part of one row at each step.
    int64_t ahead_stride = 0;
    bool descends = false;
    /// If set, each tile prefetches the cache lines that lie `dst_ahead` bytes after its own outputs.
    bool prefetches_dst = false;
    int64_t dst_ahead = 0;
};

/// One instruction set's register tiles for one type of tensor.
struct TileRoutines {
    Operands operands;
    /// The columns in a vector.
    int64_t lanes;
    /// The usual tile.
    int64_t rows;
    int64_t vectors;
    /// The widest tile, which may have fewer rows.
    int64_t most_vectors;
    /// For any number of rows.
    void (*multiply)(const PanelProduct& product, int64_t row_count, int64_t vector_count);
    /// For byte quads: `factor` times the sum of the first `bytes` of all of a row's runs, for each row.
    void (*sum_rows)(const PanelProduct& product, int64_t row_count, int64_t bytes, bool is_signed, int32_t factor,
                     int32_t* sums);

    int64_t columns() const { return lanes * most_vectors; }
    int64_t steps_at_once() const { return operands == Operands::f32_quads ? 4 : 1; }
};

/// Rows of floats, to be cut into pieces of whole vectors. Piece p of row s becomes step s of panel p.
/// Distances are in bytes.
struct Dealing {
    const std::byte* from;
    int64_t from_step;
    std::byte* to;
    int64_t pitch;
    int64_t steps;
    int64_t panels;
};

using DealRoutine = void (*)(const Dealing&);

/// Those of the instruction set that Highway has now chosen.
const TileRoutines& tile_routines(DType dtype);
const TileRoutines& f32_quad_routines();
DealRoutine deal_routine(int64_t vectors);

}  // namespace aclbench::cpu
