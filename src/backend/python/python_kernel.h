#pragma once

#include <functional>
#include <memory>

#include "op/allocating_kernel.h"
#include "op/device.h"

namespace aclbench::python {

/// Gives the arguments of the service's `bind` that say which function is called, and with which keys. Throws Refusal.
using DescribeCall = std::function<Value(const Problem&)>;

/// Calls a Python function on views of the harness's buffers.
std::unique_ptr<AllocatingKernel> make_python_kernel(const Problem& problem, Requirements requirements,
                                                     DescribeCall describe_call);

/// Throws Refusal if no strided array can stand for the tensor.
void require_viewable(const TensorDesc& tensor);

// These give a DLManagedTensor of bytes on the CUDA device of that number, or on the host if it is negative.

void* borrow_memory(void* address, int64_t bytes, int cuda_device);
/// From the running kernel's allocator. Null if it has none, or if that gives no more.
void* allocate_guarded_memory(DType dtype, int64_t elements, int cuda_device);

}  // namespace aclbench::python
