#pragma once

#include "ops/kernels/cpu/convolution.h"

namespace aclbench::conv2d {

/// Pixels of f32 channels, with their distances in bytes.
template <class Byte>
struct PixelGrid {
    Byte* first;
    int64_t down;
    int64_t across;
};

/// The transforms of F(m x m, 3 x 3), each on `bytes` of channels: whole vectors. A transformed tile has (m + 2)^2
/// positions, `step` bytes apart.
struct WinogradRoutines {
    void (*transform_filter)(PixelGrid<const std::byte> taps, std::byte* positions, int64_t step, int64_t bytes);
    void (*transform_input)(PixelGrid<const std::byte> patch, std::byte* positions, int64_t step, int64_t bytes);
    /// Adds the bias, clamps, and stores only the first `rows` by `columns` pixels. False if some sum is not finite.
    bool (*transform_output)(const std::byte* positions, int64_t step, int64_t bytes, const std::byte* bias,
                             cpu::Bounds bounds, PixelGrid<std::byte> tile, int64_t rows, int64_t columns);
};

/// Those of the instruction set that Highway has now chosen. `m` is 2 or 4.
const WinogradRoutines& winograd_routines(int64_t m);

}  // namespace aclbench::conv2d
