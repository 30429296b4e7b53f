#pragma once

#include <memory>

#include "device/accelerator/banded_buffers.h"
#include "device/opencl/module/command_queue.h"

namespace aclbench {

/// Whether kernels work directly in the memory given with CL_MEM_USE_HOST_PTR. A driver is free to keep a copy instead.
bool works_in_host_memory(CommandQueue& queue, int64_t base_alignment_bytes);

/// Makes the buffers in which a device's overruns show best: against a guard page where kernels run in this process,
/// exact under a simulator that checks bounds itself, and elsewhere between guard bands. It must outlive them.
class BufferAllocator {
public:
    BufferAllocator(CommandQueue& queue, const DeviceInfo& device);

    std::unique_ptr<Buffer> allocate(BufferRequest request);
    /// See Device::allow_sub_buffers.
    bool allow_sub_buffers();

private:
    CommandQueue& queue_;
    const DeviceInfo& device_;
    BandedAllocator banded_;
};

}  // namespace aclbench
