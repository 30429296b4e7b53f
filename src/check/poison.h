#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/dtype.h"

namespace aclbench {

/// What fills memory that a kernel must not depend on. NaN survives a multiplication by zero; high and low survive a
/// max, a min and an integer sum; zero is what a careless kernel hopes to find. Adding to NaN or to a huge number
/// changes neither, so it takes an ordinary number to show that a kernel accumulates where it must not write.
enum class Poison { nan, high, low, zero, ordinary };

/// One poisoned element, repeated.
class PoisonPattern {
public:
    /// `salt` sets each tensor's poison apart, so that copying one's padding into another's shows as a write.
    PoisonPattern(Poison poison, DType dtype, int salt);

    // `bytes` is a whole number of elements.
    void fill(std::byte* memory, int64_t bytes) const;
    bool covers(const std::byte* memory, int64_t bytes) const;

private:
    uint64_t word_ = 0;
};

}  // namespace aclbench
