#include "device/accelerator/banded_buffers.h"

#include <algorithm>
#include <bit>

#include "base/arithmetic.h"
#include "base/status.h"
#include "device/host/guarded_memory.h"

namespace aclbench {
namespace {

constexpr int64_t guard_band_bytes = 4096;
constexpr size_t idle_blocks_kept = 128;
/// Each reuse of a block puts the buffer at another offset, cycling through this many.
constexpr int64_t places_in_block = 4;

}  // namespace

/// Lies in a block, and reaches the host by one copy that includes its bands.
class BandedAllocator::BandedBuffer final : public Buffer {
public:
    BandedBuffer(BandedAllocator& allocator, const BufferRequest& request)
        : allocator_(allocator), bytes_(request.bytes) {
        const int64_t visible = std::max<int64_t>(bytes_ + request.readable_after, 1);
        if (allocator.device_.simulated) {  // It would miss overruns that stay inside the block.
            band_after_ = visible - bytes_;
            block_.memory = allocator.allocate_(visible);
            handle_ = block_.memory->handle(0, visible);
            return;
        }
        band_after_ = guard_band_bytes + request.readable_after;
        if (allocator.whole_blocks_) {
            block_ = allocator.take_block(extent());
            handle_ = block_.memory->handle(0, block_.bytes);
            return;
        }
        const int64_t step = std::max<int64_t>(request.alignment, 512);  // Whole memory transactions on any GPU.
        band_before_ = round_up(guard_band_bytes, step);
        block_ = allocator.take_block(places_in_block * step + extent());
        band_start_ = block_.memory->first_aligned(step) + block_.uses++ % places_in_block * step;
        handle_ = block_.memory->handle(band_start_ + band_before_, visible);
    }
    ~BandedBuffer() override {
        if (!allocator_.device_.simulated) {
            allocator_.keep_block(std::move(block_));
        }
    }

    void* handle() const override { return handle_.get(); }
    int64_t band_before() const override { return band_before_; }
    int64_t band_after() const override { return band_after_; }
    const std::byte* host_address() const override { return nullptr; }

    std::byte* map(Access access) override {
        copy_ = scratch_memory(extent());
        std::byte* copy = copy_->data();
        access_ = access;
        if (access == Access::read) {
            block_.memory->read(band_start_, extent(), copy);
        }
        return copy + band_before_;
    }

    void unmap() override {
        if (copy_ && access_ == Access::overwrite) {
            block_.memory->write(band_start_, extent(), copy_->data());
        }
        copy_.reset();
    }

    void read(std::byte* to, int64_t bytes) override { block_.memory->read(band_start_ + band_before_, bytes, to); }

    void write(const std::byte* from, int64_t bytes) override {
        block_.memory->write(band_start_ + band_before_, bytes, from);
    }

private:
    int64_t extent() const { return band_before_ + bytes_ + band_after_; }

    BandedAllocator& allocator_;
    int64_t bytes_;
    int64_t band_before_ = 0;
    int64_t band_after_ = 0;
    Block block_;
    int64_t band_start_ = 0;
    std::shared_ptr<void> handle_;
    std::unique_ptr<GuardedMemory> copy_;
    Access access_ = Access::read;
};

std::unique_ptr<Buffer> BandedAllocator::allocate(const BufferRequest& request) {
    if (request.sparse) {
        throw OutOfMemory("the device cannot leave the gaps of a huge, sparse buffer unallocated");
    }
    return std::make_unique<BandedBuffer>(*this, request);
}

BandedAllocator::Block BandedAllocator::take_block(int64_t bytes) {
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
    return {allocate_(bytes), bytes, 0};
}

void BandedAllocator::keep_block(Block block) {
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
