#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <arm_compute/core/Error.h>
#include <arm_compute/core/TensorInfo.h>
#include <arm_compute/runtime/IFunction.h>
#include <arm_compute/runtime/Tensor.h>

#include "common/adapter.h"

namespace adapter::acl {

/// A tensor, and how the library is to see it.
struct Operand {
    Tensor tensor;
    arm_compute::TensorInfo info;
    /// Empty if the library works on the tensor's own memory. Otherwise this fills the library's copy in `prepare`.
    std::function<void(const std::byte* first_element, arm_compute::ITensor& packed)> pack = {};
};

/// The tensor with its axes innermost first and its padding. Images in nhwc are marked as such.
Operand operand_of(const Problem& problem, const Tensor& tensor);

using Operands = std::vector<std::optional<Operand>>;

/// All of the problem's tensors.
Operands operands_of(const Problem& problem);
/// The two factors, the bias or nothing, and the output.
Operands product_operands(const Problem& problem);

arm_compute::PadStrideInfo borders_of(const Window& window, bool ceil_mode = false);

/// How to call one of the library's functions. Both get the operands in order, with null for one that is absent.
struct Function {
    std::function<arm_compute::Status(const std::vector<const arm_compute::ITensorInfo*>&)> validate;
    std::function<std::unique_ptr<arm_compute::IFunction>(const std::vector<arm_compute::ITensor*>&)> configure;
};

/// `arguments(call, operands)` calls `call` with the operands and the parameters, which `validate` and `configure`
/// take alike.
template <typename Layer, typename Arguments>
Function function_of(Arguments arguments) {
    return {[=](const auto& infos) {
                return arguments([](const auto&... values) { return Layer::validate(values...); }, infos);
            },
            [=](const auto& tensors) {
                auto layer = std::make_unique<Layer>();
                arguments([&](const auto&... values) { layer->configure(values...); }, tensors);
                return layer;
            }};
}

KernelPointer kernel_of(const Problem& problem, Operands operands, Function function);

}  // namespace adapter::acl
