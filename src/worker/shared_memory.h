#pragma once

#include <cstddef>
#include <cstdint>

namespace aclbench {

/// Memory behind a file descriptor, which a worker inherits. It has no name, so nothing is left after a `kill -9`.
class SharedMemory {
public:
    /// New and empty.
    SharedMemory();
    /// The other process's view. It closes the descriptor, so that no stray write can reach the memory through it.
    SharedMemory(int inherited_fd, bool writable);
    SharedMemory(const SharedMemory&) = delete;
    SharedMemory& operator=(const SharedMemory&) = delete;
    ~SharedMemory();

    /// At least `bytes` of it. Growing may move it. Throws OutOfMemory.
    std::byte* reserve(int64_t bytes);
    /// Takes its pages out of this process's resident memory. The contents stay.
    void release_pages();
    int64_t size() const { return size_; }
    int fd() const { return fd_; }

private:
    int fd_;
    bool owner_;
    bool writable_;
    std::byte* data_ = nullptr;
    int64_t size_ = 0;
};

}  // namespace aclbench
