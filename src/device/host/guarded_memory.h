#pragma once

#include <cstddef>
#include <cstdint>

#include "op/device.h"

namespace aclbench {

/// Host memory with one end against an inaccessible page and a guard band at the other. Mappings are pooled, since
/// making them costs more than checking a small case, but two that are alive together never share an address.
class GuardedMemory {
public:
    /// The inaccessible region on each side: wide enough that an overrun by whole rows still lands in it.
    static constexpr int64_t guard_bytes = int64_t{1} << 24;

    /// Throws OutOfMemory.
    explicit GuardedMemory(const BufferRequest& request);
    GuardedMemory(const GuardedMemory&) = delete;
    GuardedMemory& operator=(const GuardedMemory&) = delete;
    ~GuardedMemory();

    std::byte* data() const { return data_; }
    /// The accessible bytes on each side, up to the inaccessible pages.
    int64_t band_before() const { return data_ - pages_; }
    int64_t band_after() const { return page_bytes_ - band_before() - bytes_; }
    /// See Buffer::discard.
    bool discard();

private:
    std::byte* pages_ = nullptr;
    int64_t page_bytes_ = 0;
    std::byte* data_ = nullptr;
    int64_t bytes_ = 0;
    bool sparse_ = false;
};

/// Uninitialised memory for a passing copy of a tensor. It comes from the same pool in a few sizes, since faulting in
/// fresh pages would be most of a large case's check.
std::unique_ptr<GuardedMemory> scratch_memory(int64_t bytes);

}  // namespace aclbench
