#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "base/hash.h"

namespace aclbench {

/// SplitMix64 with its own distributions: those of <random> differ between standard libraries, and a seed must
/// mean the same data everywhere.
class Random {
public:
    explicit Random(uint64_t seed) : state_(mix64(seed)) {}

    uint64_t bits() { return mix64(state_ += 0x9e3779b97f4a7c15ULL); }

    /// Uniform, both ends included.
    int64_t between(int64_t low, int64_t high) {
        __extension__ using Wide = unsigned __int128;
        return low + static_cast<int64_t>((Wide{bits()} * static_cast<uint64_t>(high - low + 1)) >> 64);
    }

    /// Uniform in [0, 1).
    double unit() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

    /// Close to a standard normal: the sum of four uniforms, which needs no libm and so has no platform's last bit.
    double normal() {
        const uint64_t word = bits();
        const uint64_t sum = (word & 0xffff) + ((word >> 16) & 0xffff) + ((word >> 32) & 0xffff) + (word >> 48);
        return (static_cast<double>(sum) - 131070.5) * (1.7320508075688772 / 65536);
    }

    bool chance(double probability) { return unit() < probability; }

    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[between(0, static_cast<int64_t>(choices.size()) - 1)];
    }

    template <class T>
    T pick(const std::vector<T>& choices) {
        return choices[between(0, static_cast<int64_t>(choices.size()) - 1)];
    }

private:
    uint64_t state_;
};

}  // namespace aclbench
