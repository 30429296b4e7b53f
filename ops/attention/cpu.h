#pragma once

#include "ops/attention/attention.h"
#include "ops/kernels/cpu/convert.h"

namespace aclbench::attention {

/// Keys whose scores are in memory at one time.
constexpr int64_t block_keys = 96;

/// With at most this many queries for each head of keys, vectors run along the head and not across the queries.
constexpr int64_t most_thin_rows = 6;

/// The same queries of some neighbouring heads, which share their keys and values.
struct Tile {
    const Geometry* geometry;
    const cpu::Conversion* widen;
    const cpu::Conversion* narrow;
    /// Of the first head, from the first query on.
    cpu::SourceMatrix q, k, v, mask;
    cpu::TargetMatrix dst;
    /// In bytes, from one head to the next.
    int64_t q_head_step, mask_head_step, dst_head_step;
    int64_t heads;
    int64_t first_query;
    int64_t queries;
    /// Of `scratch_floats`, aligned to a vector.
    float* scratch;

    int64_t rows() const { return heads * queries; }
    int64_t keys() const { return geometry->keys_seen_by(first_query + queries - 1); }
};

struct TileRoutine {
    void (*run)(const Tile&);
    /// A tile is quickest with a multiple of `row_multiple` rows.
    int64_t most_rows;
    int64_t row_multiple;
    int64_t scratch_floats;
};

TileRoutine tile_routine(const Geometry& geometry, DType dtype, bool thin);

}  // namespace aclbench::attention
