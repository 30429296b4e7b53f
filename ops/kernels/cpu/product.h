#pragma once

#include <memory>

#include "op/kernel.h"
#include "ops/kernels/cpu/convolution.h"

namespace aclbench::cpu {

/// A kernel that can also be one of several parts of another, which then share their scratch memory. A pack's workspace
/// holds the packed weights.
class ProductKernel : public Kernel {
public:
    virtual int64_t packed_bytes() const = 0;
    /// For one thread.
    virtual int64_t scratch_bytes() const = 0;
    virtual void pack_weights(const TensorPack& pack, std::byte* scratch) const = 0;
    virtual void multiply(const TensorPack& pack, const Window& window, std::byte* scratch) const = 0;
};

/// Computes each output as the plain sum of its products, in register tiles of pixels by filters.
std::unique_ptr<ProductKernel> make_direct_product(const Problem& problem, const Convolution& convolution);

}  // namespace aclbench::cpu
