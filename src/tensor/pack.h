#pragma once

#include <cstddef>
#include <vector>

#include "tensor/descriptor.h"

namespace aclbench {

struct PackedTensor {
    const TensorDesc* desc = nullptr;
    /// Where the tensor's padding starts: a host address, a `cl_mem` or a CUDA device pointer.
    void* buffer = nullptr;

    /// Host memory only: the element at coordinates zero.
    template <class Element>
    Element* first() const {
        return reinterpret_cast<Element*>(static_cast<std::byte*>(buffer) + desc->offset * desc->item_bytes());
    }
};

/// The memory of one call. Buffers may move from one call to the next, so a kernel must keep none of it.
struct TensorPack {
    /// In the order of Problem::tensors.
    std::vector<PackedTensor> tensors;
    /// Null if none was asked for. Aligned to 64 bytes. It holds what `prepare` left there, and garbage otherwise.
    void* workspace = nullptr;

    const PackedTensor& operator[](size_t index) const { return tensors[index]; }
    /// The output, for an operator that has only one.
    const PackedTensor& output() const { return tensors.back(); }
};

}  // namespace aclbench
