#include "import/onnx/window.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "import/onnx/axes.h"

namespace aclbench {

OnnxWindow read_window(const Step& step, const Dims& kernel) {
    const Dims shape = step.shape(0);
    const int64_t axes = std::ssize(shape) - 2;
    require(axes >= 1, "its input has no axis for a window");
    const auto listed = [&](const char* name, const Dims& fallback, int64_t count, int64_t least) {
        Dims numbers = step.integers(name, fallback);
        require(std::ssize(numbers) == count, "its {} has {} numbers for {} axes", name, numbers.size(), axes);
        require(std::ranges::min(numbers) >= least, "its {} must be at least {}", name, least);
        return numbers;
    };
    const Dims pads = listed("pads", Dims(2 * axes, 0), 2 * axes, 0);
    OnnxWindow window{listed("kernel_shape", kernel, axes, 1), listed("strides", Dims(axes, 1), axes, 1),
                      listed("dilations", Dims(axes, 1), axes, 1), extents_between(pads, 0, axes),
                      extents_between(pads, axes, 2 * axes)};
    require(kernel.empty() || kernel == window.kernel, "its kernel_shape is not that of its weights");
    const std::string automatic = step.text("auto_pad", "NOTSET");
    if (automatic == "NOTSET" || automatic.empty()) {
        return window;
    }
    require(automatic == "VALID" || automatic == "SAME_UPPER" || automatic == "SAME_LOWER",
            "its auto_pad '{}' is unknown", automatic);
    for (int64_t axis = 0; axis < axes; ++axis) {
        const int64_t input = shape[axis + 2];
        const int64_t reach = checked_add(checked_mul(window.kernel[axis] - 1, window.dilations[axis]), 1);
        const int64_t last_start = (input - 1) / window.strides[axis] * window.strides[axis];
        const int64_t total = automatic == "VALID" ? 0 : std::max<int64_t>(reach - (input - last_start), 0);
        window.before[axis] = automatic == "SAME_LOWER" ? total - total / 2 : total / 2;
        window.after[axis] = total - window.before[axis];
    }
    return window;
}

Value image_window_keys(const char* op, Dims shape, OnnxWindow window) {
    require(shape.size() == 3 || shape.size() == 4, "its window has {} axes, not 1 or 2", window.kernel.size());
    if (shape.size() == 3) {
        shape.insert(shape.begin() + 2, 1);
        window.before.insert(window.before.begin(), 0);
        window.after.insert(window.after.begin(), 0);
    }
    const auto pair = [](const Dims& numbers) {
        return Value::mapping({{"h", raised_to_rank(numbers, 2)[0]}, {"w", numbers.back()}});
    };
    const Value pad = Value::mapping({{"top", window.before[0]},
                                      {"left", window.before[1]},
                                      {"bottom", window.after[0]},
                                      {"right", window.after[1]}});
    return Value::mapping({{"op", op},
                           {"shape", shape},
                           {"kernel", pair(window.kernel)},
                           {"stride", pair(window.strides)},
                           {"dilation", pair(window.dilations)},
                           {"pad", pad}});
}

Value volume_window_keys(const char* op, const Dims& shape, const OnnxWindow& window) {
    return Value::mapping({{"op", op},
                           {"shape", shape},
                           {"kernel", window.kernel},
                           {"stride", window.strides},
                           {"dilation", window.dilations},
                           {"pad_before", window.before},
                           {"pad_after", window.after}});
}

}  // namespace aclbench
