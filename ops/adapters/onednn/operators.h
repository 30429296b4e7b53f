#pragma once

#include "common/adapter.h"

namespace adapter::onednn {

/// On the tensors as they lie.
KernelPointer direct_convolution(const Problem& problem);
/// In the layouts that oneDNN prefers, with the reorders to and from them in each run.
KernelPointer reordered_convolution(const Problem& problem);
KernelPointer winograd_convolution(const Problem& problem);
KernelPointer matmul(const Problem& problem);
KernelPointer inner_product(const Problem& problem);

KernelPointer reorder(const Problem& problem);
KernelPointer pooling(const Problem& problem);
KernelPointer binary(const Problem& problem);
KernelPointer eltwise(const Problem& problem);
KernelPointer softmax(const Problem& problem);
KernelPointer reduction(const Problem& problem);
KernelPointer concat(const Problem& problem);

}  // namespace adapter::onednn
