#pragma once

#include "common/adapter.h"

namespace adapter::xnnpack {

KernelPointer convolution(const Problem& problem);
KernelPointer fully_connected(const Problem& problem);

KernelPointer pooling(const Problem& problem);
KernelPointer global_average_pooling(const Problem& problem);
/// A mean over neighbouring axes, which is a global average pooling too.
KernelPointer mean(const Problem& problem);

KernelPointer binary(const Problem& problem);
KernelPointer activation(const Problem& problem);
KernelPointer softmax(const Problem& problem);
/// One strided copy for each input, as XNNPACK's own graphs concatenate.
KernelPointer concat(const Problem& problem);

}  // namespace adapter::xnnpack
