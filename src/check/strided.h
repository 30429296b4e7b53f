#pragma once

#include <cstddef>
#include <functional>

#include "tensor/descriptor.h"

namespace aclbench {

// `logical` is dense and in logical order; `buffer` is the tensor's own.
void scatter(const TensorDesc& tensor, const std::byte* logical, std::byte* buffer);
void gather(const TensorDesc& tensor, const std::byte* buffer, std::byte* logical);
bool holds_elements(const TensorDesc& tensor, const std::byte* buffer, const std::byte* logical);

/// Calls `visit(begin, end)`, in rising order, for each stretch of the buffer that holds no element.
void for_each_gap(const TensorDesc& tensor, const std::function<void(int64_t, int64_t)>& visit);

/// The same for the stretches of tail lanes, which are among those gaps.
void for_each_tail(const TensorDesc& tensor, const std::function<void(int64_t, int64_t)>& visit);
/// The tensor with its tail lanes counted as elements.
TensorDesc with_whole_blocks(TensorDesc tensor);

/// Calls `visit(position, index)` for each element: its place in logical order, and in the buffer.
void for_each_element(const TensorDesc& tensor, const std::function<void(int64_t, int64_t)>& visit);

}  // namespace aclbench
