#pragma once

#include <memory>

#include "op/kernel.h"

namespace aclbench {

/// Gives a kernel device memory that is poisoned and guarded, as its tensors are.
class GuardedAllocator {
public:
    /// The memory stays valid while the pointer or a copy of it lives. Any thread may drop it. Null if too many
    /// allocations are alive. Throws OutOfMemory.
    virtual std::shared_ptr<void> allocate(DType dtype, int64_t elements) = 0;

protected:
    ~GuardedAllocator() = default;
};

/// A kernel that allocates tensors by itself, and may leave its results in them. `run` ends by copying those results
/// to the outputs.
class AllocatingKernel : public Kernel {
public:
    /// Later runs allocate from it, or from their framework if it is null.
    virtual void use_allocator(GuardedAllocator* allocator) = 0;
    /// These are the two halves of `run`, so that a sample's time can leave out the copy.
    virtual void run_without_copy(const TensorPack& pack) const = 0;
    virtual void copy_results() const = 0;
};

}  // namespace aclbench
