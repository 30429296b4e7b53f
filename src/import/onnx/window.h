#pragma once

#include "import/onnx/step.h"

namespace aclbench {

/// The window of a convolution or a pooling, with a number for each of the axes that follow N and C.
struct OnnxWindow {
    Dims kernel;
    Dims strides;
    Dims dilations;
    /// The borders, with `auto_pad` applied.
    Dims before;
    Dims after;
};

/// Reads `kernel_shape`, `strides`, `dilations`, `pads` and `auto_pad`, for a window on the first input. `kernel` is
/// what the weights say, or empty if there are none.
OnnxWindow read_window(const Step& step, const Dims& kernel = {});

/// `op`, `shape`, `kernel`, `stride`, `dilation` and `pad` for conv2d or pool2d. A signal of one axis becomes an image
/// of one row.
Value image_window_keys(const char* op, Dims shape, OnnxWindow window);
/// The same for conv3d or pool3d, which have `pad_before` and `pad_after`.
Value volume_window_keys(const char* op, const Dims& shape, const OnnxWindow& window);

}  // namespace aclbench
