#pragma once

#include <optional>
#include <string>

#include "tensor/dtype.h"

namespace aclbench {

// `type` is a number of ONNX's TensorProto.DataType.

/// Empty for a type that aclbench lacks.
std::optional<DType> dtype_from_onnx(int64_t type);
/// Throws Refusal for a type that aclbench lacks.
DType required_dtype(int64_t type);
int64_t onnx_type_of(DType dtype);
/// As ONNX names it: "int4".
std::string onnx_type_name(int64_t type);

/// The shortest decimal that gives the same float.
double shortest_decimal(double stored);

}  // namespace aclbench
