#pragma once

#include "op/operator.h"
#include "ops/kernels/byte_coding.h"

namespace aclbench::binary {

enum class Function { add, sub, mul, div, min, max, pow, prelu, fmod, mod, bit_and, bit_or, bit_xor };

Function function_of(const Problem& problem);
/// Integers without a scale, or bools.
bool has_integers(const Problem& problem);

/// For kernels. Refuses a quantized sum that f32 cannot get right.
MapConstants constants_of(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::binary
