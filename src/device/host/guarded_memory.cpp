#include "device/host/guarded_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "base/arithmetic.h"
#include "base/system_limits.h"
#include "base/text.h"
#include "device/host/host_device.h"

namespace aclbench {
namespace {

constexpr int64_t huge_page = int64_t{2} << 20;
constexpr int64_t pooled_bytes = int64_t{1} << 30;
constexpr size_t pooled_mappings = 256;

struct Mapping {
    std::byte* pages;
    int64_t bytes;
    /// A wild index can be as large as the buffer or 2^32 elements negative, so a sparse one gets that much guard.
    static int64_t guard(bool sparse) { return sparse ? int64_t{1} << 35 : GuardedMemory::guard_bytes; }
};

/// Oldest first. Only a worker's main thread allocates.
std::vector<Mapping>& mapping_pool() {
    static auto* pool = new std::vector<Mapping>;  // Never destroyed: buffers may be released during exit.
    return *pool;
}

void unmap_pages(const Mapping& mapping, bool sparse) {
    munmap(mapping.pages - Mapping::guard(sparse), mapping.bytes + 2 * Mapping::guard(sparse));
}

/// qemu-user 7 keeps 24 bytes for every page that is mapped, even if it is never touched. A sparse buffer can span
/// terabytes, and the kernel would then kill the worker for lack of memory.
void require_memory_for_emulator(int64_t mapped_bytes) {
    constexpr int64_t share_of_free_memory = 8;  // A case has several buffers.
    if (is_emulated() && mapped_bytes / 4096 * 24 > available_host_memory() / share_of_free_memory) {
        throw OutOfMemory("an emulator may run out of memory if it maps " +
                          format_bytes(static_cast<double>(mapped_bytes)));
    }
}

std::byte* map_pages(int64_t bytes, bool sparse) {
    const int64_t guard = Mapping::guard(sparse);
    if (sparse) {
        require_memory_for_emulator(bytes + 2 * guard);
    }
    void* whole = mmap(nullptr, bytes + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (whole != MAP_FAILED) {
        std::byte* pages = static_cast<std::byte*>(whole) + guard;
        if (mprotect(pages, bytes, PROT_READ | PROT_WRITE) == 0) {
            if (bytes >= huge_page) {
                madvise(pages, bytes, sparse ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
            }
            return pages;
        }
        unmap_pages({pages, bytes}, sparse);
    }
    throw OutOfMemory("the host cannot map " + format_bytes(static_cast<double>(bytes)));
}

}  // namespace

GuardedMemory::GuardedMemory(const BufferRequest& request) : bytes_(request.bytes), sparse_(request.sparse) {
    static const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t reach = round_up(request.bytes + request.readable_after, request.alignment);
    page_bytes_ = round_up(std::max<int64_t>(reach, 1), page);

    std::vector<Mapping>& pool = mapping_pool();
    // The oldest fit, so that a buffer does not come back to the address that it has just left.
    const auto fit = std::find_if(pool.begin(), pool.end(), [&](const Mapping& m) { return m.bytes == page_bytes_; });
    if (fit != pool.end() && !sparse_) {
        pages_ = fit->pages;
        pool.erase(fit);
    } else {
        if (page_bytes_ >= pooled_bytes / 2) {  // Keeps idle mappings from adding to a large case's peak.
            std::for_each(pool.begin(), pool.end(), [](const Mapping& idle) { unmap_pages(idle, false); });
            pool.clear();
        }
        pages_ = map_pages(page_bytes_, sparse_);
    }
    data_ = request.guarded_edge == BufferRequest::Edge::front ? pages_ : pages_ + page_bytes_ - reach;
}

std::unique_ptr<GuardedMemory> scratch_memory(int64_t bytes) {
    const auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 2);
    BufferRequest request;
    request.bytes = bytes < pooled_bytes / 2 ? round_up(bytes, std::max<int64_t>(step, 1 << 16)) : bytes;
    return std::make_unique<GuardedMemory>(request);
}

bool GuardedMemory::discard() {
    return madvise(pages_, page_bytes_, MADV_DONTNEED) == 0;
}

GuardedMemory::~GuardedMemory() {
    if (sparse_) {
        unmap_pages({pages_, page_bytes_}, true);
        return;
    }
    std::vector<Mapping>& pool = mapping_pool();
    pool.push_back({pages_, page_bytes_});
    int64_t total = 0;
    for (const Mapping& mapping : pool) {
        total += mapping.bytes;
    }
    while (total > pooled_bytes || pool.size() > pooled_mappings) {
        total -= pool.front().bytes;
        unmap_pages(pool.front(), false);
        pool.erase(pool.begin());
    }
}

}  // namespace aclbench
