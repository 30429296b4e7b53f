#pragma once

#include "op/operator.h"

namespace aclbench::unary {

/// Integers have the first three.
enum class Function {
    // clang-format off
    abs, neg, sign, floor, ceil, round, square, reciprocal, sqrt, exp, log, sin, cos, erf, softplus, mish,
    swish, elu, selu, hard_sigmoid, clip
    // clang-format on
};

Function function_of(const Problem& problem);
/// `alpha` or `beta`. ONNX's attributes are f32.
float coefficient(const Problem& problem, std::string_view name);

void reference(const ReferenceJob& job);

}  // namespace aclbench::unary
