#include <algorithm>
#include <cstring>

#include "ops/kernels/cpu/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/kernels/cpu/convert_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/kernels/cpu/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::cpu::HWY_NAMESPACE {
namespace {

using Floats = hn::ScalableTag<float>;
using Ints = hn::ScalableTag<int32_t>;
using Words = hn::ScalableTag<uint32_t>;
using Halves = hn::Rebind<uint16_t, Floats>;

/// Each step below converts `lanes` elements.
template <class From, class To, int64_t count = lanes_of<float>>
struct StepOf {
    static constexpr int64_t from_bytes = sizeof(From);
    static constexpr int64_t to_bytes = sizeof(To);
    static constexpr int64_t lanes = count;
};

namespace formats = rowwise::HWY_NAMESPACE;

struct WidenF16 : StepOf<uint16_t, float> {
    static HWY_INLINE void convert(const std::byte* src, std::byte* dst, int32_t /*zero_point*/) {
        store(formats::F16({}).decode(load(Halves(), src)), Floats(), dst);
    }
};

struct NarrowF16 : StepOf<float, uint16_t> {
    static HWY_INLINE void convert(const std::byte* src, std::byte* dst, int32_t /*zero_point*/) {
        store(formats::F16({}).encode(load(Floats(), src)), Halves(), dst);
    }
};

struct WidenBf16 : StepOf<uint16_t, float> {
    static HWY_INLINE void convert(const std::byte* src, std::byte* dst, int32_t /*zero_point*/) {
        store(hn::ShiftLeft<16>(hn::PromoteTo(Words(), load(Halves(), src))), Words(), dst);
    }
};

/// Highway 1.0's own conversion truncates.
struct NarrowBf16 : StepOf<float, uint16_t> {
    static HWY_INLINE void convert(const std::byte* src, std::byte* dst, int32_t /*zero_point*/) {
        const Words w;
        const auto value = load(Floats(), src);
        const auto bits = hn::BitCast(w, value);
        const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(w, 1));
        const auto nearest = hn::ShiftRight<16>(hn::Add(hn::Add(bits, odd), hn::Set(w, 0x7fff)));
        const auto result = hn::IfThenElse(hn::RebindMask(w, hn::IsNaN(value)), hn::Set(w, 0x7fc0), nearest);
        store(hn::TruncateTo(Halves(), result), Halves(), dst);
    }
};

template <class Byte>
struct BytesToFloats : StepOf<Byte, float> {
    static HWY_INLINE void convert(const std::byte* src, std::byte* dst, int32_t zero_point) {
        const auto wide = hn::PromoteTo(Ints(), load(hn::Rebind<Byte, Ints>(), src));
        store(hn::ConvertTo(Floats(), hn::Sub(wide, hn::Set(Ints(), zero_point))), Floats(), dst);
    }
};

template <class Byte>
struct BytesToShorts : StepOf<Byte, int16_t, lanes_of<int16_t>> {
    static HWY_INLINE void convert(const std::byte* src, std::byte* dst, int32_t zero_point) {
        const hn::ScalableTag<int16_t> d;
        const auto wide = hn::PromoteTo(d, load(hn::Rebind<Byte, decltype(d)>(), src));
        store(hn::Sub(wide, hn::Set(d, static_cast<int16_t>(zero_point))), d, dst);
    }
};

struct FloatsToBytes : StepOf<float, uint8_t> {
    static HWY_INLINE void convert(const std::byte* src, std::byte* dst, int32_t zero_point) {
        const auto addend = hn::Set(Floats(), rounding_addend + static_cast<float>(zero_point));
        store_low_bytes(hn::Add(load(Floats(), src), addend), dst);
    }
};

struct FlipSigns : StepOf<uint8_t, uint8_t, std::min<int64_t>(32, lanes_of<uint8_t>)> {
    static HWY_INLINE void convert(const std::byte* src, std::byte* dst, int32_t /*zero_point*/) {
        const hn::CappedTag<uint8_t, 32> d;
        store(hn::Xor(load(d, src), hn::Set(d, 0x80)), d, dst);
    }
};

template <class Step>
void convert_rows(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns, int32_t zero_point) {
    if (src.row_step == columns * Step::from_bytes && dst.row_step == columns * Step::to_bytes) {
        columns *= rows;
        rows = 1;
    }
    std::byte short_src[Step::lanes * Step::from_bytes] = {};
    std::byte short_dst[Step::lanes * Step::to_bytes];
    for (int64_t row = 0; row < rows; ++row) {
        const std::byte* from = src.first + row * src.row_step;
        std::byte* to = dst.first + row * dst.row_step;
        if (columns < Step::lanes) {
            std::memcpy(short_src, from, columns * Step::from_bytes);
            Step::convert(short_src, short_dst, zero_point);
            std::memcpy(to, short_dst, columns * Step::to_bytes);
            continue;
        }
        const int64_t last = columns - Step::lanes;
        for (int64_t at = 0; at < last; at += Step::lanes) {
            Step::convert(from + at * Step::from_bytes, to + at * Step::to_bytes, zero_point);
        }
        Step::convert(from + last * Step::from_bytes, to + last * Step::to_bytes, zero_point);
    }
}

/// A column is a block.
template <class Blocks>
void widen_blocks(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns, int32_t /*zero_point*/) {
    const Blocks blocks;
    for (int64_t row = 0; row < rows; ++row) {
        auto* to = reinterpret_cast<float*>(dst.from(row, 0).first);
        for (int64_t column = 0; column < columns; ++column) {
            formats::BlockValues values;
            blocks.decode(src.from(row, 0).first + column * Blocks::bytes, values);
            ACLBENCH_UNROLLED for (const auto& value : values) {
                hn::StoreU(value, Floats(), to);
                to += lanes_of<float>;
            }
        }
    }
}

template <class Byte>
Conversion::Routine byte_converter(DType to) {
    return to == DType::f32   ? convert_rows<BytesToFloats<Byte>>
           : to == DType::s16 ? convert_rows<BytesToShorts<Byte>>
                              : convert_rows<FlipSigns>;
}

Conversion::Routine converter(DType from, DType to) {
    switch (from) {
        case DType::f16:
            return convert_rows<WidenF16>;
        case DType::bf16:
            return convert_rows<WidenBf16>;
        case DType::q4_0:
            return widen_blocks<formats::Q4Blocks>;
        case DType::q8_0:
            return widen_blocks<formats::Q8Blocks>;
        case DType::qasymm8:
            return byte_converter<uint8_t>(to);
        case DType::qasymm8_signed:
            return byte_converter<int8_t>(to);
        default:
            return to == DType::f16    ? convert_rows<NarrowF16>
                   : to == DType::bf16 ? convert_rows<NarrowBf16>
                                       : convert_rows<FloatsToBytes>;
    }
}

}  // namespace
}  // namespace aclbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::cpu {

HWY_EXPORT(converter);

Conversion::Conversion(DType from, DType to, int32_t zero_point)
    : moves_(&move_routines()),
      routine_(from == to ? nullptr : HWY_DYNAMIC_DISPATCH(converter)(from, to)),
      from_bytes_(item_size(from)),
      to_bytes_(item_size(to) * item_length(from) / item_length(to)),
      zero_point_(zero_point) {}

void Conversion::operator()(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns) const {
    if (only_copies()) {
        return moves_->copy_matrix(src, dst, rows, columns, to_bytes_);
    }
    if (dst.row_step == to_bytes_ && src.row_step == from_bytes_ && (dst.column_step != to_bytes_ || columns == 1)) {
        return routine_(src.transposed(), dst.transposed(), columns, rows, zero_point_);
    }
    const bool dense_dst = dst.row_step == columns * to_bytes_;
    const bool dense_src = src.row_step == columns * from_bytes_;
    constexpr int64_t long_row = 32;
    if (src.column_step == from_bytes_ && dst.column_step == to_bytes_ &&
        (columns >= long_row || rows == 1 || (dense_src && dense_dst))) {
        return routine_(src, dst, rows, columns, zero_point_);
    }
    convert_through_blocks(src, dst, rows, columns);
}

/// A block is gathered, converted as one run, and scattered. A side on which it already is a run needs no copy.
void Conversion::convert_through_blocks(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns) const {
    constexpr int64_t block_bytes = 8192;
    alignas(line_bytes) std::byte gathered[block_bytes];
    alignas(line_bytes) std::byte converted[block_bytes];
    const int64_t block_items = block_bytes / std::max<int64_t>(to_bytes_, sizeof(float));
    const int64_t block_columns = std::min(columns, std::max<int64_t>(64, block_items / rows));
    const int64_t block_rows = block_items / block_columns;
    for (int64_t row = 0; row < rows; row += block_rows) {
        for (int64_t column = 0; column < columns; column += block_columns) {
            const int64_t height = std::min(block_rows, rows - row);
            const int64_t width = std::min(block_columns, columns - column);
            SourceMatrix from = src.from(row, column);
            if (from.column_step != from_bytes_ || from.row_step != width * from_bytes_) {
                moves_->copy_matrix(from, {gathered, width * from_bytes_, from_bytes_}, height, width, from_bytes_);
                from = {gathered, width * from_bytes_, from_bytes_};
            }
            const TargetMatrix to = dst.from(row, column);
            if (to.column_step == to_bytes_ && to.row_step == width * to_bytes_) {
                routine_(from, to, height, width, zero_point_);
            } else {
                routine_(from, {converted, width * to_bytes_, to_bytes_}, height, width, zero_point_);
                moves_->copy_matrix({converted, width * to_bytes_, to_bytes_}, to, height, width, to_bytes_);
            }
        }
    }
}

}  // namespace aclbench::cpu
#endif
