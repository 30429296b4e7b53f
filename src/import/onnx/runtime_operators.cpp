// The operators of ONNX Runtime's own domain that its optimiser leaves in a model, as those of ONNX.

#include <algorithm>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

void translate_fused_matmul(Step& step) {
    require(!step.flag("transBatchA") && !step.flag("transBatchB"), "it transposes a batch axis");
    const auto operand = [&](size_t index, const char* transposed) {
        if (!step.flag(transposed) || step.rank(index) < 2) {
            return step.input(index);
        }
        Dims perm = all_axes(step.rank(index));
        std::swap(perm.back(), perm[perm.size() - 2]);
        return step.call("Transpose", {step.input(index)}, {{"perm", perm}});
    };
    const TensorId product = step.call("MatMul", {operand(0, "transA"), operand(1, "transB")});
    const double alpha = step.real("alpha", 1);
    step.set_output(0, alpha == 1 ? product : step.call("Mul", {product, step.scalar(step.dtype(0), alpha)}));
}

void translate_gelu_of_sum(Step& step) {
    const TensorId sum = step.has_input(1) ? step.call("Add", {step.input(0), step.input(1)}) : step.input(0);
    step.set_output(0,
                    step.call("Gelu", {sum}, {{"approximate", step.type().ends_with("FastGelu") ? "tanh" : "none"}}));
}

void translate_quick_gelu(Step& step) {
    step.set_output(0, step.call("Swish", {step.input(0)}, {{"alpha", step.real("alpha", 1.702)}}));
}

}  // namespace

Translations runtime_operators_translations() {
    return {{"com.microsoft.FusedMatMul", translate_fused_matmul},
            {"com.microsoft.Gelu", translate_gelu_of_sum},
            {"com.microsoft.BiasGelu", translate_gelu_of_sum},
            {"com.microsoft.FastGelu", translate_gelu_of_sum},
            {"com.microsoft.QuickGelu", translate_quick_gelu}};
}

}  // namespace aclbench
