#include "check/poison.h"

#include <algorithm>
#include <cstring>

namespace aclbench {
namespace {

uint64_t poisoned_element(Poison poison, DType dtype, int salt) {
    const int64_t bits = 8 * item_size(dtype);
    const uint64_t sign = uint64_t{1} << (bits - 1);
    const auto shade = static_cast<uint64_t>(salt % 24);
    if (poison == Poison::zero) {
        return 0;
    }
    if (is_f8(dtype)) {
        // These types have too few codes to give each tensor poisons of its own.
        const uint64_t largest = dtype == DType::f8e4m3 ? 0x7e : 0x7b;
        return poison == Poison::nan        ? 0x7f | shade % 2 * sign
               : poison == Poison::ordinary ? 0xb0 + shade % 8
                                            : (largest - shade % 8) | (poison == Poison::low ? sign : 0);
    }
    if (is_float(dtype)) {
        const int fraction = precision_bits(dtype) - 1;
        const uint64_t infinity = (sign - 1) >> fraction << fraction;
        const uint64_t quiet_nan = infinity | uint64_t{1} << (fraction - 1);
        if (poison == Poison::ordinary) {  // Between -0.5 and -1.
            return sign | (((infinity >> fraction) / 2 - 1) << fraction) | (64 + shade) << (fraction - 7);
        }
        return poison == Poison::nan ? quiet_nan + 5 + shade
                                     : (infinity - 1 - shade) | (poison == Poison::low ? sign : 0);
    }
    const uint64_t lowest = lowest_value(dtype) < 0 ? sign : 0;
    return poison == Poison::high  ? lowest - 1 - shade
           : poison == Poison::low ? lowest + shade
                                   : 0x5ba5a5a55ba5c5a5 + shade;
}

}  // namespace

PoisonPattern::PoisonPattern(Poison poison, DType dtype, int salt) {
    dtype = is_block_type(dtype) ? DType::f16 : dtype;  // Wherever a block's scale lies, it is then poisoned.
    const int64_t bits = 8 * item_size(dtype);
    const uint64_t element = poisoned_element(poison, dtype, salt) << (64 - bits) >> (64 - bits);
    for (int64_t shift = 0; shift < 64; shift += bits) {
        word_ |= element << shift;
    }
}

void PoisonPattern::fill(std::byte* memory, int64_t bytes) const {
    constexpr int64_t cached_bytes = 16384;
    int64_t filled = 0;
    for (; filled < std::min<int64_t>(bytes - 7, 128); filled += 8) {
        std::memcpy(memory + filled, &word_, 8);
    }
    if (filled == 0) {
        std::memcpy(memory, &word_, bytes);
        return;
    }
    while (filled < bytes) {
        const int64_t copied = std::min({filled, bytes - filled, cached_bytes});
        std::memcpy(memory + filled, memory, copied);
        filled += copied;
    }
}

bool PoisonPattern::covers(const std::byte* memory, int64_t bytes) const {
    // Memory that equals itself shifted by one word repeats its first word throughout.
    return std::memcmp(memory, &word_, std::min<int64_t>(bytes, 8)) == 0 &&
           (bytes <= 8 || std::memcmp(memory, memory + 8, bytes - 8) == 0);
}

}  // namespace aclbench
