#pragma once

#include "op/problem.h"
#include "ops/kernels/fold.h"
#include "ops/spec/sliding_window.h"

namespace aclbench::pool2d {

/// An image's strides, in elements.
struct ImageStrides {
    int64_t image, channel, y, x;
};

/// A problem as the kernels that slide a window see it.
struct Geometry {
    SlidingWindow window;
    int64_t images, channels, out_h, out_w;
    ImageStrides src, dst;
    bool averages, counts_border;
    ByteCoding src_coding, dst_coding;
    /// One of src's steps in those of dst.
    float scale;

    /// Refuses a quantized window whose rows cannot be summed exactly.
    static Geometry of(const Problem& problem);
    bool has_channels_innermost() const { return channels > 1 && src.channel <= src.x; }
};

/// A window that is the whole image makes the problem a fold. Refuses any other.
Fold global_fold(const Problem& problem);

}  // namespace aclbench::pool2d
