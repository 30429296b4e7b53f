#pragma once

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "ops/kernels/cpu/move.h"
#include "ops/spec/sliding_window.h"
#include "tensor/pack.h"

namespace aclbench::cpu {

/// Distances in bytes. In weights an "image" is a filter, and rows and columns are its taps.
struct ImageSteps {
    int64_t group = 0;
    int64_t image = 0;
    int64_t row = 0;
    int64_t column = 0;
    int64_t channel = 0;

    int64_t at(int64_t n, int64_t y, int64_t x) const { return n * image + y * row + x * column; }
};

/// What results are clamped to. Quantized ones count in steps from the zero point.
struct Bounds {
    float low = -HUGE_VALF;
    float high = HUGE_VALF;

    bool clamps() const { return low != -HUGE_VALF; }
};

/// A grouped convolution of a pack's first two tensors. A batch of matrix products is one too: each is a group, whose
/// image is one row of pixels under filters of one tap.
struct Convolution {
    int64_t groups = 1;
    int64_t images = 1;
    /// In each group.
    int64_t channels = 1;
    int64_t filters = 1;
    WindowAxis rows = {};
    WindowAxis columns = {};
    int64_t out_h = 1;
    int64_t out_w = 1;
    ImageSteps src = {};
    ImageSteps weights = {};
    ImageSteps dst = {};
    /// How far apart two groups' biases and per-channel scales are, in filters.
    int64_t filters_between_groups = 0;
    /// In real values, until `bounds_of` converts them.
    Bounds activation = {};
    /// The first tensor takes the place of the weights, and the second that of src. Both must be floats. A bias must be
    /// contiguous f32, and has a value for each pixel.
    bool is_transposed = false;

    int src_index() const { return is_transposed ? 1 : 0; }
    int weights_index() const { return is_transposed ? 0 : 1; }
    int64_t taps() const { return rows.kernel * columns.kernel; }
    int64_t pixels() const { return images * out_h * out_w; }
};

/// Of an image tensor or of weights, as one group. An axis of extent 1 gets the step that it would have if dense.
ImageSteps steps_of(const TensorDesc& tensor);

/// The activation's bounds, narrowed to what a quantized output can hold.
Bounds bounds_of(const Convolution& convolution, const TensorDesc& dst);

/// What one step of a quantized sum is worth in steps of the output.
float requantization_scale(const TensorPack& pack, int64_t filter);

/// Lays out memory in pieces that start on cache lines.
class Layout {
public:
    /// The offset of a new piece.
    int64_t add(int64_t bytes) { return std::exchange(bytes_, checked_add(bytes_, round_up(bytes, line_bytes))); }
    int64_t bytes() const { return bytes_; }

private:
    int64_t bytes_ = 0;
};

/// Pixels that follow each other in one row.
struct PixelRun {
    int64_t image, y, x;
    /// How many came before it, and its own number.
    int64_t done, count;
};

/// Gives a run's pixels their offsets. It is unrolled because this is a noticeable part of a short sum's time.
inline void list_offsets(const PixelRun& run, int64_t start, int64_t step, int64_t* offsets) {
    const int64_t count = run.count;
    offsets += run.done;
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; ++i) {
        offsets[i] = start + i * step;
    }
}

/// Visits `count` pixels from the `first` on, where all images' pixels are numbered in order.
template <class Visitor>
void for_each_run(int64_t first, int64_t count, int64_t height, int64_t width, const Visitor& visit) {
    PixelRun run{first / width / height, first / width % height, first % width, 0, 0};
    for (; run.done < count; run.done += run.count, run.x = 0) {
        run.count = std::min(width - run.x, count - run.done);
        visit(run);
        if (++run.y == height) {
            run.y = 0;
            ++run.image;
        }
    }
}

}  // namespace aclbench::cpu
