#pragma once

#include <cstddef>

#include "ops/softmax/softmax.h"

namespace aclbench::softmax {

/// Some neighbouring lines. They pass through `scratch` as floats, so memory is read and written once.
struct BlockJob {
    const Lines* lines;
    const std::byte* src;
    std::byte* dst;
    int64_t count;
    /// Rows of `pitch` floats: one for each line if the vectors run along the lines, and else one for each element of a
    /// line and two more.
    float* scratch;
    int64_t pitch;
    bool streams;
};

/// The most lines in a block whose vectors run along them.
constexpr int64_t most_lines_along = 16;

using BlockRoutine = void (*)(const BlockJob&);

BlockRoutine block_routine(DType dtype, bool runs_along);

}  // namespace aclbench::softmax
