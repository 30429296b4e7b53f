#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "op/device.h"

namespace aclbench {

/// One allocation in a device's own memory.
class DeviceMemory {
public:
    virtual ~DeviceMemory() = default;

    /// What a kernel is given for a part of it. It is valid as long as the result lives.
    virtual std::shared_ptr<void> handle(int64_t offset, int64_t bytes) = 0;
    /// The first offset that has this alignment.
    virtual int64_t first_aligned(int64_t /*alignment*/) const { return 0; }
    /// These follow all enqueued work, and wait for the copy.
    virtual void read(int64_t offset, int64_t bytes, std::byte* to) = 0;
    virtual void write(int64_t offset, int64_t bytes, const std::byte* from) = 0;
};

/// Makes buffers in memory that the host cannot address. They lie between guard bands, or have their exact size under a
/// simulator that checks bounds itself. It must outlive them.
class BandedAllocator {
public:
    /// Throws OutOfMemory.
    using Allocate = std::function<std::unique_ptr<DeviceMemory>(int64_t bytes)>;

    BandedAllocator(const DeviceInfo& device, Allocate allocate) : device_(device), allocate_(std::move(allocate)) {}

    std::unique_ptr<Buffer> allocate(const BufferRequest& request);
    /// From now on, kernels get a whole allocation, so a buffer has a band only at its end.
    void hand_out_whole_blocks() { whole_blocks_ = true; }

private:
    class BandedBuffer;

    /// An allocation that holds one buffer and its bands at a time.
    struct Block {
        std::unique_ptr<DeviceMemory> memory;
        int64_t bytes = 0;
        int64_t uses = 0;
    };

    Block take_block(int64_t bytes);
    void keep_block(Block block);

    const DeviceInfo& device_;
    Allocate allocate_;
    bool whole_blocks_ = false;
    /// Oldest first. A GPU takes longer to allocate than to check a small case.
    std::vector<Block> idle_;
};

}  // namespace aclbench
