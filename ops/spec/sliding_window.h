#pragma once

#include <string>
#include <vector>

#include "op/operator.h"

namespace aclbench {

/// One axis of a window that slides over an image with a border.
struct WindowAxis {
    int64_t input = 1;
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;
    int64_t after = 0;

    /// From the first tap to the last.
    int64_t reach() const;
    /// How many windows there are, by ONNX's rule. Refuses an axis with none; `name` is "height" or "width".
    int64_t outputs(const char* name, bool ceil_mode = false) const;
    /// The same for pooling, which also refuses a window that holds no element of the input.
    int64_t nonempty_windows(const char* name, bool ceil_mode) const;
    /// The input index of a window's first tap.
    int64_t start(int64_t output) const { return output * stride - before; }
    bool touches_border(int64_t output) const { return start(output) < 0 || start(output) + reach() > input; }
};

/// What convolution and pooling share: the keys `shape`, `kernel`, `stride`, `dilation`, `pad`, `layout` and `batch`.
struct SlidingWindow {
    WindowAxis rows;
    WindowAxis columns;

    /// From resolved keys, or from a problem. Both refuse an input that is no image.
    static SlidingWindow of_keys(const Value& keys);
    static SlidingWindow of(const Problem& problem);

    void write_keys(Value& keys) const;
    /// "3x3 stride 2 pad 1".
    std::string title() const;
};

Key kernel_key(std::vector<std::string> words = {});
Key stride_key();
Key dilation_key();
Key pad_key();
Key layout_key();
Key batch_key();

/// Moves `batch` into `shape`, and turns `same`, `same_lower` and `valid` into numbers.
void resolve_window_keys(Value& keys);

void add_batch_parameter(Problem& problem);
/// See Operator::touches_border.
bool window_touches_border(const Problem& problem, const Dims& coordinates);

/// Half the time a window that networks use, so that specialised paths are hit; otherwise an awkward one.
/// The inputs are left at 1.
SlidingWindow random_window(ShapeRandom& random, int64_t max_taps);
/// Sets the input's extent so that there are `outputs` windows, or as few as the border allows.
void fit_input(WindowAxis& axis, int64_t outputs, ShapeRandom& random);

/// The same case with the window and the input made smaller together.
std::vector<Value> simpler_windows(const Value& keys);

}  // namespace aclbench
