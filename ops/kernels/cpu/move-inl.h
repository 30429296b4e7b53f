// What the routines that move data share. Highway includes this once for each instruction set.
#if defined(ACLBENCH_CPU_MOVE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACLBENCH_CPU_MOVE_INL_H
#undef ACLBENCH_CPU_MOVE_INL_H
#else
#define ACLBENCH_CPU_MOVE_INL_H
#endif

#include <bit>
#include <cstring>

#include "ops/kernels/cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::cpu::HWY_NAMESPACE {

template <int64_t size>
HWY_INLINE void copy_both_ends(const std::byte* src, std::byte* dst, int64_t bytes) {
    std::memcpy(dst, src, size);
    std::memcpy(dst + bytes - size, src + bytes - size, size);
}

/// Runs are mostly short, so this beats a call to memcpy.
HWY_INLINE void copy_run(const std::byte* src, std::byte* dst, int64_t bytes) {
    const hn::ScalableTag<uint8_t> d;
    constexpr int64_t width = lanes_of<uint8_t>;
    if (bytes >= width) {
        for (int64_t at = 0; at < bytes - width; at += width) {
            store(load(d, src + at), d, dst + at);
        }
        store(load(d, src + bytes - width), d, dst + bytes - width);
    } else if (width > 32 && bytes >= 32) {
        copy_both_ends<32>(src, dst, bytes);
    } else if (bytes >= 16) {
        copy_both_ends<16>(src, dst, bytes);
    } else if (bytes >= 8) {
        copy_both_ends<8>(src, dst, bytes);
    } else if (bytes >= 4) {
        copy_both_ends<4>(src, dst, bytes);
    } else if (bytes >= 2) {
        copy_both_ends<2>(src, dst, bytes);
    } else if (bytes == 1) {
        *dst = *src;
    }
}

/// A vector whose pieces of `side` lanes come from every `side`-th row. Loads do this without a shuffle.
template <size_t side, class D>
HWY_INLINE hn::Vec<D> load_pieces(D d, const std::byte* src, const int64_t* rows) {
    if constexpr (hn::MaxLanes(D()) == side) {
        return load(d, src + rows[0]);
    } else {
        const hn::Half<D> half;
        return hn::Combine(d, load_pieces<side>(half, src, rows + hn::MaxLanes(hn::Half<D>())),
                           load_pieces<side>(half, src, rows));
    }
}

/// Loads `side` lanes from each of as many rows as a vector has lanes, and gives them as `side` columns.
template <int64_t side, class D>
HWY_INLINE void load_columns(D d, const std::byte* src, const int64_t* rows, hn::Vec<D> (&columns)[side]) {
    ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
        columns[i] = load_pieces<side>(d, src, rows + i);
    }
    // Each round of a perfect shuffle moves one bit of the row's index into the lane's.
    constexpr int rounds = std::countr_zero(uint64_t{side});
    ACLBENCH_UNROLLED for (int round = 0; round < rounds; ++round) {
        hn::Vec<D> mixed[side];
        ACLBENCH_UNROLLED for (int64_t i = 0; i < side / 2; ++i) {
            mixed[2 * i] = hn::InterleaveLower(d, columns[i], columns[i + side / 2]);
            mixed[2 * i + 1] = hn::InterleaveUpper(d, columns[i], columns[i + side / 2]);
        }
        ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
            columns[i] = mixed[i];
        }
    }
}

}  // namespace aclbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
