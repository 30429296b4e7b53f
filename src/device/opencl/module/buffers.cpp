#include "device/opencl/module/buffers.h"

#include <algorithm>
#include <bit>

#include "base/arithmetic.h"
#include "base/text.h"
#include "device/host/guarded_memory.h"

namespace aclbench {
namespace {

constexpr int64_t guard_band_bytes = 4096;
constexpr size_t idle_blocks_kept = 128;
/// A block that is used again starts its buffer at the next of this many places.
constexpr int64_t places_in_block = 4;

cl::Buffer create_buffer(const cl::Context& context, int64_t bytes, void* host_memory = nullptr) {
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(context, CL_MEM_READ_WRITE | (host_memory != nullptr ? CL_MEM_USE_HOST_PTR : 0), bytes,
                      host_memory, &code);
    if (code != CL_SUCCESS) {
        throw OutOfMemory(fmt::format("the device cannot allocate {}: {}", format_bytes(static_cast<double>(bytes)),
                                      opencl_error_name(code)));
    }
    return buffer;
}

class GuardPageBuffer final : public Buffer {
public:
    GuardPageBuffer(CommandQueue& queue, const BufferRequest& request)
        : queue_(queue),
          memory_(request),
          buffer_(create_buffer(queue.context(), std::max<int64_t>(request.bytes, 1), memory_.data())) {}
    /// After an exception, kernels may still be running in the memory.
    ~GuardPageBuffer() override { queue_.handle().finish(); }

    void* handle() const override { return buffer_(); }
    int64_t band_before() const override { return memory_.band_before(); }
    int64_t band_after() const override { return memory_.band_after(); }
    const std::byte* host_address() const override { return memory_.data(); }
    std::byte* map(Access /*access*/) override {
        queue_.finish();
        return memory_.data();
    }
    void unmap() override {}
    bool discard() override {
        queue_.finish();
        return memory_.discard();
    }

private:
    CommandQueue& queue_;
    GuardedMemory memory_;
    cl::Buffer buffer_;
};

}  // namespace

/// Lies in a block, and reaches the host by one copy that includes its bands.
class BufferAllocator::CopiedBuffer final : public Buffer {
public:
    CopiedBuffer(BufferAllocator& allocator, const BufferRequest& request)
        : allocator_(allocator), bytes_(request.bytes) {
        const int64_t visible = std::max<int64_t>(bytes_ + request.readable_after, 1);
        if (allocator.device_.simulated) {  // Oclgrind misses overruns that stay inside a sub-buffer's parent.
            band_after_ = visible - bytes_;
            buffer_ = block_.memory = create_buffer(allocator.queue_.context(), visible);
            return;
        }
        const int64_t step = std::max<int64_t>(request.alignment, 512);  // Whole memory transactions on any GPU.
        band_before_ = round_up(guard_band_bytes, step);
        band_after_ = guard_band_bytes + request.readable_after;
        block_ = allocator.take_block(places_in_block * step + extent());
        band_start_ = block_.uses++ % places_in_block * step;
        const cl_buffer_region region{static_cast<size_t>(band_start_ + band_before_), static_cast<size_t>(visible)};
        cl_int code = CL_SUCCESS;
        buffer_ = block_.memory.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
        check_opencl(code, "creating a sub-buffer");
    }
    ~CopiedBuffer() override {
        if (!allocator_.device_.simulated) {
            allocator_.keep_block(std::move(block_));
        }
    }

    void* handle() const override { return buffer_(); }
    int64_t band_before() const override { return band_before_; }
    int64_t band_after() const override { return band_after_; }
    const std::byte* host_address() const override { return nullptr; }

    std::byte* map(Access access) override {
        copy_ = scratch_memory(extent());
        std::byte* copy = copy_->data();
        access_ = access;
        if (access == Access::read) {
            allocator_.queue_.read(block_.memory, band_start_, extent(), copy);
        }
        return copy + band_before_;
    }

    void unmap() override {
        if (copy_ && access_ == Access::overwrite) {
            allocator_.queue_.write(block_.memory, band_start_, extent(), copy_->data());
        }
        copy_.reset();
    }

    void read(std::byte* to, int64_t bytes) override {
        allocator_.queue_.read(block_.memory, band_start_ + band_before_, bytes, to);
    }

    void write(const std::byte* from, int64_t bytes) override {
        allocator_.queue_.write(block_.memory, band_start_ + band_before_, bytes, from);
    }

private:
    int64_t extent() const { return band_before_ + bytes_ + band_after_; }

    BufferAllocator& allocator_;
    int64_t bytes_;
    int64_t band_before_ = 0;
    int64_t band_after_ = 0;
    Block block_;
    int64_t band_start_ = 0;
    cl::Buffer buffer_;
    std::unique_ptr<GuardedMemory> copy_;
    Access access_ = Access::read;
};

bool works_in_host_memory(CommandQueue& queue, int64_t base_alignment_bytes) {
    BufferRequest request;
    request.bytes = 3;
    request.alignment = base_alignment_bytes;
    request.guarded_edge = BufferRequest::Edge::back;
    const GuardedMemory memory(request);
    const cl::Buffer buffer = create_buffer(queue.context(), request.bytes, memory.data());
    memory.data()[0] = std::byte{1};
    memory.data()[1] = std::byte{2};
    check_opencl(queue.handle().enqueueCopyBuffer(buffer, buffer, 0, 1, 1), "copying within a buffer");
    queue.finish();
    return memory.data()[1] == std::byte{1};
}

std::unique_ptr<Buffer> BufferAllocator::allocate(BufferRequest request) {
    request.alignment = std::max(request.alignment, device_.base_alignment_bytes);
    if (request.bytes > device_.max_buffer_bytes) {
        throw OutOfMemory(fmt::format("a buffer of {} is over the device's limit of {}",
                                      format_bytes(static_cast<double>(request.bytes)),
                                      format_bytes(static_cast<double>(device_.max_buffer_bytes))));
    }
    if (device_.has_guard_pages) {
        return std::make_unique<GuardPageBuffer>(queue_, request);
    }
    if (request.sparse) {
        throw OutOfMemory("the device cannot leave the gaps of a huge, sparse buffer unallocated");
    }
    return std::make_unique<CopiedBuffer>(*this, request);
}

BufferAllocator::Block BufferAllocator::take_block(int64_t bytes) {
    // Few distinct sizes, so that blocks fit again, and at most an eighth wasted on a large one.
    const auto size_step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8);
    bytes = std::max(bytes, std::min(round_up(bytes, std::max<int64_t>(size_step, 1 << 16)), device_.max_buffer_bytes));
    const auto fit = std::find_if(idle_.begin(), idle_.end(), [&](const Block& idle) { return idle.bytes == bytes; });
    if (fit != idle_.end()) {
        Block block = std::move(*fit);
        idle_.erase(fit);
        return block;
    }
    if (bytes > device_.memory_bytes / 16) {  // Keeps idle blocks from adding to a large case's peak.
        idle_.clear();
    }
    return {create_buffer(queue_.context(), bytes), bytes, 0};
}

void BufferAllocator::keep_block(Block block) {
    idle_.push_back(std::move(block));
    int64_t total = 0;
    for (const Block& idle : idle_) {
        total += idle.bytes;
    }
    while (total > device_.memory_bytes / 16 || idle_.size() > idle_blocks_kept) {
        total -= idle_.front().bytes;
        idle_.erase(idle_.begin());
    }
}

}  // namespace aclbench
