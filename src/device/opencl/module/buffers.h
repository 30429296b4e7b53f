#pragma once

#include <memory>
#include <vector>

#include "device/opencl/module/command_queue.h"
#include "op/device.h"

namespace aclbench {

/// Whether kernels work directly in the memory given with CL_MEM_USE_HOST_PTR. A driver is free to keep a copy instead.
bool works_in_host_memory(CommandQueue& queue, int64_t base_alignment_bytes);

/// Makes the buffers in which a device's overruns show best: against a guard page where kernels run in this process,
/// exact under a simulator that checks bounds itself, and elsewhere between guard bands. It must outlive them.
class BufferAllocator {
public:
    BufferAllocator(CommandQueue& queue, const DeviceInfo& device) : queue_(queue), device_(device) {}

    std::unique_ptr<Buffer> allocate(BufferRequest request);

private:
    class CopiedBuffer;

    /// An allocation that holds one buffer and its bands at a time.
    struct Block {
        cl::Buffer memory;
        int64_t bytes = 0;
        int64_t uses = 0;
    };

    Block take_block(int64_t bytes);
    void keep_block(Block block);

    CommandQueue& queue_;
    const DeviceInfo& device_;
    /// Oldest first. A GPU takes longer to allocate than to check a small case.
    std::vector<Block> idle_;
};

}  // namespace aclbench
