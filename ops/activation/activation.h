#pragma once

#include "op/operator.h"
#include "ops/kernels/byte_coding.h"

namespace aclbench::activation {

enum class Function { relu, relu6, leaky_relu, sigmoid, tanh, gelu, hard_swish, silu, gelu_tanh };

Function function_of(const Problem& problem);
/// The slope of leaky_relu. ONNX's attributes are f32.
float alpha_of(const Problem& problem);

/// For kernels. The parameter is leaky_relu's slope, the upper limit of relu and relu6, or 1 for silu.
MapConstants constants_of(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::activation
