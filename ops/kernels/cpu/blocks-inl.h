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

/// Blocks that start with an f16 scale. A table converts the scale, which keeps the vector units free for the elements.
class ScaledBlocks {
protected:
    using Ints = hn::RebindToSigned<FloatTag>;
    static constexpr int64_t scale_bytes = 2;

    HWY_INLINE Floats scale_of(const std::byte* block) const {
        uint16_t bits = 0;
        std::memcpy(&bits, block, scale_bytes);
        return floats(scales_[bits]);
    }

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

    HWY_INLINE void decode(const std::byte* block, BlockValues& values) const {
        const Floats scale = scale_of(block);
        ACLBENCH_UNROLLED for (int64_t v = 0; v < block_vectors; ++v) {
            values[v] = hn::ConvertTo(FloatTag(), widened<int8_t>(block, v)) * scale;
        }
    }
};

/// Byte j holds element j in its low four bits, and element j + 16 in its high four. Each is stored with 8 added.
struct Q4Blocks : ScaledBlocks {
    static constexpr int64_t bytes = scale_bytes + block_elements / 2;

    HWY_INLINE void decode(const std::byte* block, BlockValues& values) const {
        const Floats scale = scale_of(block);
        ACLBENCH_UNROLLED for (int64_t v = 0; v < block_vectors / 2; ++v) {
            const auto both = widened<uint8_t>(block, v);
#if HWY_ARCH_X86 && HWY_MAX_BYTES == 64
            // One vector holds all 16 values, and the lookup ignores the higher bits of its indices.
            const Floats table = hn::Iota(FloatTag(), -8) * scale;
            values[0].raw = _mm512_maskz_permutexvar_ps(0xffff, both.raw, table.raw);
            values[1].raw = _mm512_maskz_permutexvar_ps(0xffff, hn::ShiftRight<4>(both).raw, table.raw);
#else
            const auto eight = hn::Set(Ints(), 8);
            values[v] = hn::ConvertTo(FloatTag(), (both & hn::Set(Ints(), 15)) - eight) * scale;
            values[v + block_vectors / 2] = hn::ConvertTo(FloatTag(), hn::ShiftRight<4>(both) - eight) * scale;
#endif
        }
    }
};

}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
