#include "ops/kernels/cpu/rows.h"

#include <hwy/cache_control.h>

#include <cstring>
#include <numeric>
#include <vector>

namespace aclbench::rowwise {
namespace {

template <size_t size>
void copy_each(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step, int64_t count) {
    for (int64_t index = 0; index < count; ++index) {
        std::memcpy(to + index * to_step, from + index * from_step, size);
    }
}

}  // namespace

const float* all_f16_values() {
    static const std::vector<float> values = [] {
        std::vector<uint16_t> bits(1 << 16);
        std::iota(bits.begin(), bits.end(), 0);
        std::vector<double> wide(bits.size());
        decode(DType::f16, reinterpret_cast<const std::byte*>(bits.data()), std::ssize(bits), wide.data());
        return std::vector<float>(wide.begin(), wide.end());
    }();
    return values.data();
}

void copy_spaced(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step, int64_t count,
                 int64_t size) {
    if (from_step == size && to_step == size) {
        std::memcpy(to, from, count * size);
    } else {
        const auto copy = size == 4 ? copy_each<4> : size == 2 ? copy_each<2> : size == 1 ? copy_each<1> : copy_each<8>;
        copy(from, from_step, to, to_step, count);
    }
}

void end_streaming() {
    hwy::FlushStream();
}

}  // namespace aclbench::rowwise
