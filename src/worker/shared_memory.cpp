#include "worker/shared_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "base/arithmetic.h"
#include "base/text.h"

namespace aclbench {

SharedMemory::SharedMemory() : fd_(memfd_create("aclbench", MFD_CLOEXEC)), owner_(true), writable_(true) {
    if (fd_ < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot create shared memory");
    }
}

SharedMemory::SharedMemory(int inherited_fd, bool writable) : fd_(inherited_fd), owner_(false), writable_(writable) {
    reserve(1);  // A mapping can grow without its descriptor.
    close(std::exchange(fd_, -1));
}

SharedMemory::~SharedMemory() {
    if (data_ != nullptr) {
        munmap(data_, size_);
    }
    if (owner_) {
        close(fd_);
    }
}

std::byte* SharedMemory::reserve(int64_t bytes) {
    if (bytes <= size_) {
        return data_;
    }
    const int64_t size = round_up(bytes, 4096);  // No coarser: a limit on the size of files applies here too.
    void* mapped = MAP_FAILED;
    if (!owner_ || ftruncate(fd_, size) == 0) {
        mapped = data_ != nullptr
                     ? mremap(data_, size_, size, MREMAP_MAYMOVE)
                     : mmap(nullptr, size, writable_ ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, fd_, 0);
    }
    if (mapped == MAP_FAILED) {
        throw OutOfMemory("the host cannot share " + format_bytes(static_cast<double>(size)));
    }
    size_ = size;
    return data_ = static_cast<std::byte*>(mapped);
}

void SharedMemory::release_pages() {
    if (data_ != nullptr) {
        madvise(data_, size_, MADV_DONTNEED);
    }
}

}  // namespace aclbench
