#pragma once

#include "ops/kernels/cpu/convolution.h"

namespace aclbench::conv2d {

/// A few output pixels of f32 channels, at least a vector of them. If they are not whole vectors, the last vector
/// overlaps the one before it.
struct DepthwiseTile {
    /// The tile's input pixels, row by row. If outputs share no loads, it lists one pixel for each tap and output.
    const std::byte* const* inputs;
    std::byte* const* outputs;
    /// For each vector of channels: a vector of biases, one of scales, and one for each tap.
    const std::byte* weights;
    int64_t taps;
    int64_t channel_bytes;
    bool scales;
    cpu::Bounds bounds;
    /// It stands for this many tiles, each of whose pixels lie this much further on.
    int64_t repeats;
    int64_t src_advance;
    int64_t dst_advance;
};

struct DepthwiseRoutines {
    using Routine = void (*)(const DepthwiseTile&);
    static constexpr int64_t header_vectors = 2;
    static constexpr int64_t max_rows = 2;
    static constexpr int64_t max_columns = 4;
    /// The most columns in a tile of one row.
    static constexpr int64_t longest_row = 8;

    int64_t lanes;
    /// For 3x3 filters without dilation and with a stride of 1 or 2, whose neighbouring outputs share their loads.
    Routine (*three_by_three)(int64_t stride, int64_t rows, int64_t columns);
    /// For one row of outputs. If the filters are 5 or 7 wide, with a stride of 1 or 2 and no dilation across, pass
    /// their width and stride, and neighbouring outputs share loads. For any other filter, pass 1 for both.
    Routine (*one_row)(int64_t width, int64_t stride, int64_t columns);
};

/// Those of the instruction set that Highway has now chosen.
const DepthwiseRoutines& depthwise_routines();

}  // namespace aclbench::conv2d
