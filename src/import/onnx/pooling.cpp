// Maxima and averages over windows.

#include "import/onnx/axes.h"
#include "import/onnx/window.h"

namespace aclbench {
namespace {

void translate_pool(Step& step, const char* mode) {
    const bool averages = step.type() == "AveragePool";
    Value keys = image_window_keys("pool2d", step.shape(0), read_window(step));
    keys.set("mode", mode).set("ceil_mode", step.flag("ceil_mode"));
    keys.set("count_include_pad", averages && step.flag("count_include_pad"));
    if (!averages) {
        step.ignore("storage_order");
    }
    const TensorId pooled = step.emit(keys, {step.input(0)});
    Dims shape = step.shape_of(pooled);
    shape.erase(shape.begin() + 2, shape.end() - (step.rank(0) - 2));
    step.set_output(0, pooled, shape);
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
