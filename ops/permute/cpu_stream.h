#pragma once

#include "ops/kernels/cpu/move.h"

namespace aclbench::permute {

/// The `src` of the crossing that will follow, with the same `src_rows`, to be prefetched.
struct NextSource {
    const std::byte* src;
    /// Its rows adjoin, and are fetched in the order in which they lie.
    bool is_block;
};

/// Where dst's rows start anywhere in a cache line, a crossing leaves each row's last line unfinished.
struct Seams {
    /// A line for each row, which holds its last piece from one crossing to the next. See LineJoiner.
    std::byte* held;
    /// The crossing before had the same rows, and ended where this one starts.
    bool continues;
    /// The next one continues this one.
    bool goes_on;
};

/// One instruction set's ways to write a crossing past the caches. Other threads see the lines after `end_streaming`.
struct StreamRoutines {
    /// For rows in dst that are whole, aligned cache lines. The units are whole lines too, or else have 4 or 8 bytes,
    /// equal to both steps, and `y_count` is at least 4.
    void (*whole_lines)(const cpu::Crossing& crossing, NextSource next);
    /// For such 4 or 8 bytes in rows that start at any multiple of 4, and whose ends go through the caches. A crossing
    /// that is continued is a whole number of lines wide. Null if a line is more than two vectors.
    void (*long_rows)(const cpu::Crossing& crossing, NextSource next, Seams seams);
    /// For any units, whose ends go through the caches.
    void (*long_units)(const cpu::Crossing& crossing);
    void (*end_streaming)();
};

/// Those of the instruction set that Highway has now chosen.
const StreamRoutines& stream_routines();

}  // namespace aclbench::permute
