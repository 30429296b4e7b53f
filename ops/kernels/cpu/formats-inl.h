// How each type's elements become vectors to compute with. Highway includes this once for each instruction set.
#if defined(ACLBENCH_CPU_FORMATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACLBENCH_CPU_FORMATS_INL_H
#undef ACLBENCH_CPU_FORMATS_INL_H
#else
#define ACLBENCH_CPU_FORMATS_INL_H
#endif

#include <hwy/highway.h>

#include "ops/kernels/byte_coding.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
using WordTag = hn::RebindToUnsigned<FloatTag>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Floats floats(float value) {
    return hn::Set(FloatTag(), value);
}

HWY_INLINE Words words(uint32_t value) {
    return hn::Set(WordTag(), value);
}

HWY_INLINE Words bits_of(Floats value) {
    return hn::BitCast(WordTag(), value);
}

HWY_INLINE Floats from_bits(Words bits) {
    return hn::BitCast(FloatTag(), bits);
}

/// Adding this to a float of magnitude below 2^22 rounds it, and leaves the integer in the sum's low bits.
constexpr float rounding_shift = 0x1.8p23F;

/// A format says what a vector of its elements is in memory (`StoredTag`) and in registers (`Tag`).
template <class Stored, class Lane = float>
struct Lanes {
    using Tag = hn::ScalableTag<Lane>;
    using StoredTag = hn::Rebind<Stored, Tag>;
    using Vector = hn::Vec<Tag>;
    using StoredVector = hn::Vec<StoredTag>;
    static constexpr int64_t lanes = HWY_MAX_BYTES / sizeof(Lane);
    static constexpr int64_t item_bytes = sizeof(Stored);
};

template <class T>
struct Plain : Lanes<T, T> {
    using typename Lanes<T, T>::Vector;
    explicit Plain(const ByteCoding& /*coding*/ = {}) {}
    HWY_INLINE Vector decode(Vector stored) const { return stored; }
    HWY_INLINE Vector encode(Vector value) const { return value; }
};

using F32 = Plain<float>;

template <class Tag>
HWY_INLINE hn::Vec<Tag> low_bits(Tag tag, Words wide) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    // Highway 1.0 takes several shuffles for these single instructions.
    if constexpr (sizeof(hn::TFromD<decltype(tag)>) == 1) {
        return hn::Vec<Tag>{_mm512_maskz_cvtepi32_epi8(0xffff, wide.raw)};
    } else {
        return hn::Vec<Tag>{_mm512_maskz_cvtepi32_epi16(0xffff, wide.raw)};
    }
#else
    return hn::TruncateTo(tag, wide);
#endif
}

struct F16 : Lanes<uint16_t> {
    explicit F16(const ByteCoding& /*coding*/) {}

#if HWY_TARGET == HWY_SSSE3
    // There is no instruction, and Highway 1.0's stand-in truncates and has no infinity.
    HWY_INLINE Floats decode(StoredVector stored) const {
        const Words bits = hn::PromoteTo(WordTag(), stored);
        const Floats magnitude = from_bits(hn::ShiftLeft<13>(bits & words(0x7fff))) * floats(0x1p112F);
        const Floats not_finite = hn::IfThenElseZero(magnitude >= floats(65536), from_bits(words(0x7f800000)));
        return magnitude | not_finite | from_bits(hn::ShiftLeft<16>(bits & words(0x8000)));
    }

    HWY_INLINE StoredVector encode(Floats value) const {
        const Floats magnitude = hn::Min(hn::Abs(value), floats(65536));
        // The addition rounds to an f16's last place, and the sum's low bits count those places.
        const Floats power = hn::Max(magnitude & from_bits(words(0x7f800000)), floats(0x1p-14F));
        const Floats shift = power * floats(0x1p13F);
        const Words places = bits_of(magnitude + shift) - bits_of(shift);
        const Words exponent = hn::ShiftRight<13>(bits_of(power) - bits_of(floats(0x1p-14F)));
        const Words nan = bits_of(hn::VecFromMask(FloatTag(), hn::IsNaN(value))) & words(0x7e00);
        return low_bits(StoredTag(), (exponent + places) | nan | (hn::ShiftRight<16>(bits_of(value)) & words(0x8000)));
    }
#else
    using HalfTag = hn::Rebind<hwy::float16_t, FloatTag>;

    HWY_INLINE Floats decode(StoredVector stored) const {
        return hn::PromoteTo(FloatTag(), hn::BitCast(HalfTag(), stored));
    }
    HWY_INLINE StoredVector encode(Floats value) const {
        return hn::BitCast(StoredTag(), hn::DemoteTo(HalfTag(), value));
    }
#endif
};

struct BF16 : Lanes<uint16_t> {
    explicit BF16(const ByteCoding& /*coding*/) {}

    HWY_INLINE Floats decode(StoredVector stored) const {
        return from_bits(hn::ShiftLeft<16>(hn::PromoteTo(WordTag(), stored)));
    }
    /// A NaN here came from a bf16 or from the processor, so its low bits are zero and rounding leaves it a NaN.
    HWY_INLINE StoredVector encode(Floats value) const {
        const Words bits = bits_of(value);
        return low_bits(StoredTag(), hn::ShiftRight<16>(bits + words(0x7fff) + (hn::ShiftRight<16>(bits) & words(1))));
    }
};

class Quantized : public Lanes<uint8_t> {
public:
    explicit Quantized(const ByteCoding& coding) : coding_(coding) {}

    HWY_INLINE Floats decode(StoredVector stored) const {
        const Words shifted =
            hn::PromoteTo(WordTag(), stored) ^ (bits_of(floats(rounding_shift)) | words(coding_.flip));
        return (from_bits(shifted) - floats(rounding_shift + coding_.zero_point)) * floats(coding_.factor);
    }
    HWY_INLINE StoredVector encode(Floats value) const {
        const Floats held = hn::Min(hn::Max(value, floats(-coding_.zero_point)), floats(255 - coding_.zero_point));
        // Within a byte, adding 128 is the flip.
        const float shift = rounding_shift + coding_.zero_point + static_cast<float>(coding_.flip);
        return low_bits(StoredTag(), bits_of(held + floats(shift)));
    }

private:
    ByteCoding coding_;
};

/// Bytes that are only compared, four times as many to a vector.
class OrderedBytes : public Lanes<uint8_t, uint8_t> {
public:
    explicit OrderedBytes(const ByteCoding& coding) : flip_(static_cast<uint8_t>(coding.flip)) {}
    HWY_INLINE Vector decode(Vector stored) const { return stored ^ hn::Set(Tag(), flip_); }
    HWY_INLINE Vector encode(Vector value) const { return decode(value); }

private:
    uint8_t flip_;
};

/// `Routine<Format>::run` for a floating-point type's format.
template <template <class> class Routine>
auto float_routine(DType dtype) {
    return dtype == DType::f32 ? Routine<F32>::run : dtype == DType::f16 ? Routine<F16>::run : Routine<BF16>::run;
}

}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
