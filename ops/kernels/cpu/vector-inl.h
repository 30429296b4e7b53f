// What the routines behind several operators share. Highway includes this once for each instruction set.
#if defined(ACLBENCH_CPU_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACLBENCH_CPU_VECTOR_INL_H
#undef ACLBENCH_CPU_VECTOR_INL_H
#else
#define ACLBENCH_CPU_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

/// An array of vectors stays in registers only if every loop over it is unrolled.
#define ACLBENCH_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace aclbench::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(!HWY_HAVE_SCALABLE, "register tiles need a vector size that is known at compile time");

template <class T>
constexpr int64_t lanes_of = HWY_MAX_BYTES / sizeof(T);

constexpr int vector_registers = HWY_ARCH_X86 && HWY_MAX_BYTES < 64 ? 16 : 32;

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from) {
    return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

template <class D>
HWY_INLINE void store(hn::Vec<D> v, D d, std::byte* to) {
    hn::StoreU(v, d, reinterpret_cast<hn::TFromD<D>*>(to));
}

/// Stores `count` lanes, and touches nothing after them.
template <class D>
HWY_INLINE void store_first(hn::Vec<D> v, D d, std::byte* to, int64_t count) {
    using T = hn::TFromD<D>;
#if HWY_ARCH_X86 && HWY_MAX_BYTES == 64
    hn::BlendedStore(v, hn::FirstN(d, count), d, reinterpret_cast<T*>(to));
#else
    if (count == static_cast<int64_t>(hn::MaxLanes(d))) {
        store(v, d, to);
    } else if constexpr (constexpr int64_t half = hn::MaxLanes(D()) / 2; half > 0) {
        const hn::Half<D> narrow;
        auto rest = hn::LowerHalf(narrow, v);
        if (count > half) {
            store(rest, narrow, to);
            rest = hn::UpperHalf(narrow, v);
            to += half * sizeof(T);
            count -= half;
        }
        store_first(rest, narrow, to, count);
    }
#endif
}

/// Each block of four lanes gets the sums of that block in `a`, `b`, `c` and `d`.
template <class V>
HWY_INLINE V sums_of_quads(V a, V b, V c, V d) {
    const hn::DFromV<V> tag;
    const V ac = hn::Add(hn::InterleaveLower(tag, a, c), hn::InterleaveUpper(tag, a, c));
    const V bd = hn::Add(hn::InterleaveLower(tag, b, d), hn::InterleaveUpper(tag, b, d));
    return hn::Add(hn::InterleaveLower(tag, ac, bd), hn::InterleaveUpper(tag, ac, bd));
}

/// Keeps a NaN.
template <class V>
HWY_INLINE V clamped(V v, V low, V high) {
#if HWY_ARCH_X86
    return hn::Min(high, hn::Max(low, v));  // These give their second operand if either is a NaN.
#else
    return hn::IfThenElse(hn::Lt(v, low), low, hn::IfThenElse(hn::Gt(v, high), high, v));
#endif
}

/// Adding this to a float below 2^22 leaves the nearest integer in the sum's lowest bits.
constexpr float rounding_addend = 0x1.8p23F;

/// Stores the lowest byte of each 32-bit lane.
template <class V>
HWY_INLINE void store_low_bytes(V v, std::byte* to) {
    const hn::ScalableTag<uint32_t> words;
#if HWY_ARCH_X86 && HWY_MAX_BYTES == 64
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_maskz_cvtepi32_epi8(0xffff, hn::BitCast(words, v).raw));
#else
    const hn::Rebind<uint8_t, decltype(words)> bytes;
    store(hn::TruncateTo(bytes, hn::BitCast(words, v)), bytes, to);
#endif
}

}  // namespace aclbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
