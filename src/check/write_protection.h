#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace aclbench {

/// Keeps host buffers read-only while it lives. That shows the writes which leave no trace: those that are undone, and
/// those that store what was there. Each buffer must have its pages to itself.
class WriteProtection {
public:
    WriteProtection() = default;
    WriteProtection(const WriteProtection&) = delete;
    WriteProtection& operator=(const WriteProtection&) = delete;
    ~WriteProtection();

    void protect(const std::byte* buffer, int64_t bytes);

private:
    std::vector<std::pair<void*, size_t>> ranges_;
};

}  // namespace aclbench
