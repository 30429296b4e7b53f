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

/// NumPy has no bf16, so that is widened to float32. Throws InputError.
void write_npy(const std::string& path, DType dtype, const Dims& shape, std::span<const std::byte> elements);

}  // namespace aclbench
