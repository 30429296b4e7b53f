#include "device/opencl/module/buffers.h"

#include <algorithm>

#include "base/status.h"
#include "base/text.h"
#include "device/host/guarded_memory.h"

namespace aclbench {
namespace {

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

class OpenClMemory final : public DeviceMemory {
public:
    OpenClMemory(CommandQueue& queue, int64_t bytes)
        : queue_(queue), bytes_(bytes), buffer_(create_buffer(queue.context(), bytes)) {}

    std::shared_ptr<void> handle(int64_t offset, int64_t bytes) override {
        const auto part = std::make_shared<cl::Buffer>(buffer_);
        if (bytes < bytes_) {
            const cl_buffer_region region{static_cast<size_t>(offset), static_cast<size_t>(bytes)};
            cl_int code = CL_SUCCESS;
            *part = buffer_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
            check_opencl(code, "creating a sub-buffer");
        }
        return {part, part->get()};
    }
    void read(int64_t offset, int64_t bytes, std::byte* to) override { queue_.read(buffer_, offset, bytes, to); }
    void write(int64_t offset, int64_t bytes, const std::byte* from) override {
        queue_.write(buffer_, offset, bytes, from);
    }

private:
    CommandQueue& queue_;
    int64_t bytes_;
    cl::Buffer buffer_;
};

}  // namespace

BufferAllocator::BufferAllocator(CommandQueue& queue, const DeviceInfo& device)
    : queue_(queue),
      device_(device),
      banded_(device, [&queue](int64_t bytes) { return std::make_unique<OpenClMemory>(queue, bytes); }) {}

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

/// A buffer behind a guard band is itself a sub-buffer, and OpenCL allows no sub-buffer of one.
bool BufferAllocator::allow_sub_buffers() {
    banded_.hand_out_whole_blocks();
    return !device_.has_guard_pages && !device_.simulated;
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
    return banded_.allocate(request);
}

}  // namespace aclbench
