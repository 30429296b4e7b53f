// Maxima and averages over windows.

#include "import/onnx/axes.h"
#include "import/onnx/window.h"

namespace aclbench {
namespace {

/// pool2d has the quicker kernels, but no indices and no third axis.
Value pooling_keys(const Step& step) {
    Dims shape = step.shape(0);
    OnnxWindow window = read_window(step);
    if (shape.size() <= 4 && !step.wants(1)) {
        return image_window_keys("pool2d", shape, window);
    }
    while (shape.size() < 5) {
        shape.insert(shape.begin() + 2, 1);
        window.before.insert(window.before.begin(), 0);
        window.after.insert(window.after.begin(), 0);
        for (Dims* numbers : {&window.kernel, &window.strides, &window.dilations}) {
            numbers->insert(numbers->begin(), 1);
        }
    }
    return volume_window_keys("pool3d", shape, window);
}

void translate_pool(Step& step, const char* mode) {
    Value keys = pooling_keys(step);
    keys.set("mode", mode).set("ceil_mode", step.flag("ceil_mode"));
    if (step.type() == "AveragePool") {
        keys.set("count_include_pad", step.flag("count_include_pad"));
    } else if (const bool column_major = step.flag("storage_order"); step.wants(1)) {
        keys.set("indices", true).set("column_major", column_major);
    }
    const std::vector<TensorId> outputs = step.emit_all(keys, {step.input(0)});
    Dims shape = step.shape_of(outputs[0]);
    shape.erase(shape.begin() + 2, shape.end() - (step.rank(0) - 2));
    for (size_t index = 0; index < outputs.size(); ++index) {
        step.set_output(index, outputs[index], shape);
    }
}

void translate_global_pool(Step& step, const char* mode) {
    const Dims shape = step.shape(0);
    const int64_t rank = step.rank(0);
    require(rank >= 2, "its input has rank {}, but needs a batch and channels", rank);
    const Dims image{shape[0], shape[1], rank > 3 ? count_between(shape, 2, rank - 1) : 1, rank > 2 ? shape.back() : 1};
    const Value keys = Value::mapping({{"op", "pool2d"}, {"shape", image}, {"mode", mode}, {"kernel", "global"}});
    Dims result{shape[0], shape[1]};
    result.resize(rank, 1);
    step.set_output(0, step.emit(keys, {step.input(0)}), result);
}

}  // namespace

Translations pooling_translations() {
    return {{"AveragePool", [](Step& step) { translate_pool(step, "avg"); }},
            {"MaxPool", [](Step& step) { translate_pool(step, "max"); }},
            {"GlobalAveragePool", [](Step& step) { translate_global_pool(step, "avg"); }},
            {"GlobalMaxPool", [](Step& step) { translate_global_pool(step, "max"); }}};
}

}  // namespace aclbench
