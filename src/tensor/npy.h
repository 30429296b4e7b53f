#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tensor/descriptor.h"

namespace aclbench {

/// A file's elements as `tensor` stores them, dense and in logical order. Throws InputError, naming the file, if its
/// shape or values do not fit the tensor.
std::vector<std::byte> read_npy(const std::string& path, const TensorDesc& tensor);

/// The shape of a file that is meant for a tensor of this type. Throws InputError.
Dims npy_shape(const std::string& path, DType dtype);

/// `items` are dense and in logical order. NumPy has no bf16 or f8, so those are widened to float32. Throws InputError.
void write_npy(const std::string& path, const TensorDesc& tensor, const std::byte* items);

}  // namespace aclbench
