#include "check/write_protection.h"

#include <sys/mman.h>
#include <unistd.h>

namespace aclbench {

void WriteProtection::protect(const std::byte* buffer, int64_t bytes) {
    static const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    const auto address = reinterpret_cast<uintptr_t>(buffer);
    const auto [start, length] =
        ranges_.emplace_back(reinterpret_cast<void*>(address - address % page), address % page + bytes);
    mprotect(start, length, PROT_READ);
}

WriteProtection::~WriteProtection() {
    for (const auto& [start, length] : ranges_) {
        mprotect(start, length, PROT_READ | PROT_WRITE);
    }
}

}  // namespace aclbench
