// Turns runs of 32 stored elements into floats. Highway includes this once for each instruction set.
#if defined(ACLBENCH_CPU_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACLBENCH_CPU_BLOCKS_INL_H
#undef ACLBENCH_CPU_BLOCKS_INL_H
#else
#define ACLBENCH_CPU_BLOCKS_INL_H
#endif

#include <cstring>

#include "ops/kernels/cpu/rows-inl.h"
#include "ops/kernels/cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {

constexpr int64_t block_vectors = block_elements / F32::lanes;
using BlockValues = Floats[block_vectors];

/// A float type's elements, taken a block at a time like those of the block types.
template <class Format>
struct FloatBlocks {
    static constexpr int64_t bytes = block_elements * Format::item_bytes;

    HWY_INLINE void decode(const std::byte* block, BlockValues& values) const {
        ACLBENCH_UNROLLED for (int64_t v = 0; v < block_vectors; ++v) {
            values[v] = read(Format(ByteCoding{}), Source{block, Format::item_bytes, true}, v * F32::lanes, Whole());
        }
    }

    /// A row may end within a block. The rest is filled with zeros.
    HWY_INLINE void decode_first(const std::byte* block, int64_t count, BlockValues& values) const {
        ACLBENCH_UNROLLED for (int64_t v = 0; v < block_vectors; ++v) {
            const Part part{std::min(count - v * F32::lanes, F32::lanes)};
            values[v] = part.end <= 0
                            ? floats(0)
                            : read(Format(ByteCoding{}), Source{block, Format::item_bytes, true}, v * F32::lanes, part);
        }
    }
};

struct Unscaled {};

HWY_INLINE Floats scaled(Floats integers, Unscaled /*scale*/) {
    return integers;
}

HWY_INLINE Floats scaled(Floats integers, Floats scale) {
    return integers * scale;
}

/// Blocks of an f16 scale and small integers. A table converts the scale, which keeps the vector units free.
class ScaledBlocks {
public:
    HWY_INLINE Floats scale_of(const std::byte* block) const {
        uint16_t bits = 0;
        std::memcpy(&bits, block, scale_bytes);
        return floats(scales_[bits]);
    }

protected:
    using Ints = hn::RebindToSigned<FloatTag>;
    static constexpr int64_t scale_bytes = 2;

    template <class Byte>
    static HWY_INLINE hn::Vec<Ints> widened(const std::byte* block, int64_t vector) {
        return hn::PromoteTo(
            Ints(), cpu::HWY_NAMESPACE::load(hn::Rebind<Byte, Ints>(), block + scale_bytes + vector * F32::lanes));
    }

private:
    const float* scales_ = all_f16_values();
};

struct Q8Blocks : ScaledBlocks {
    static constexpr int64_t bytes = scale_bytes + block_elements;

    /// The integers times `scale`, which is a vector or `Unscaled`.
    template <class Scale>
    static HWY_INLINE void decode(const std::byte* block, Scale scale, BlockValues& values) {
        ACLBENCH_UNROLLED for (int64_t v = 0; v < block_vectors; ++v) {
            values[v] = scaled(hn::ConvertTo(FloatTag(), widened<int8_t>(block, v)), scale);
        }
    }
    HWY_INLINE void decode(const std::byte* block, BlockValues& values) const {
        decode(block, scale_of(block), values);
    }
};

/// Byte j holds element j in its low four bits, and element j + 16 in its high four. Each is stored with 8 added.
struct Q4Blocks : ScaledBlocks {
    static constexpr int64_t bytes = scale_bytes + block_elements / 2;

    template <class Scale>
    static HWY_INLINE void decode(const std::byte* block, Scale scale, BlockValues& values) {
        ACLBENCH_UNROLLED for (int64_t v = 0; v < block_vectors / 2; ++v) {
            const auto both = widened<uint8_t>(block, v);
#if HWY_ARCH_X86 && HWY_MAX_BYTES == 64
            // One vector holds all 16 values, and the lookup ignores the higher bits of its indices.
            const Floats table = scaled(hn::Iota(FloatTag(), -8), scale);
            values[0].raw = _mm512_maskz_permutexvar_ps(0xffff, both.raw, table.raw);
            values[1].raw = _mm512_maskz_permutexvar_ps(0xffff, hn::ShiftRight<4>(both).raw, table.raw);
#else
            // Each mask keeps four bits, and an exponent that makes the float 2^23 or 2^19 plus their value.
            const Floats bits = hn::BitCast(FloatTag(), both) | from_bits(words(0x7f800000));
            values[v] = scaled((bits & floats(0x1p23F + 15)) - floats(0x1p23F + 8), scale);
            values[v + block_vectors / 2] = scaled((bits & floats(0x1p19F + 15)) - floats(0x1p19F + 8), scale);
#endif
        }
    }
    HWY_INLINE void decode(const std::byte* block, BlockValues& values) const {
        decode(block, scale_of(block), values);
    }
};

}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
