#pragma once

#include "op/operator.h"

namespace aclbench::activation {

enum class Function { relu, relu6, leaky_relu, sigmoid, tanh, gelu, hard_swish };

Function function_of(const Problem& problem);
/// The slope of leaky_relu. ONNX's attributes are f32.
float alpha_of(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::activation
