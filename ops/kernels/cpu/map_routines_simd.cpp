#include "ops/kernels/cpu/map_routines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/kernels/cpu/map_routines_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/map-inl.h"
#include "ops/kernels/cpu/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {
namespace {

struct Clip {
    static HWY_INLINE Floats of(Floats x, Floats high, Floats low) { return at_most(at_least(x, low), high); }
};

struct LeakyRelu {
    static HWY_INLINE Floats of(Floats x, Floats slope) { return hn::IfThenElse(x < floats(0), x * slope, x); }
};

struct Swish {
    static HWY_INLINE Floats of(Floats x, Floats alpha) { return times_sigmoid(x, alpha * x); }
};

struct HardSigmoid {
    static HWY_INLINE Floats of(Floats x, Floats slope, Floats middle) {
        return Clip::of(hn::MulAdd(x, slope, middle), floats(1), floats(0));
    }
};

struct Sigmoid {
    static HWY_INLINE Floats of(Floats x) { return times_sigmoid(floats(1), x); }
};

struct Tanh {
    static HWY_INLINE Floats of(Floats x) {
        const Floats less_one = PowerOfTwo(hn::Abs(x) * floats(-2 * log2_e)).less_one();
        return hn::CopySign(less_one / (less_one + floats(2)), x);
    }
};

struct Gelu {
    static HWY_INLINE Floats of(Floats x) {
        const Floats tail = normal_tail(hn::Abs(x));
        return x * hn::IfThenElse(x < floats(0), tail, floats(1) - tail);
    }
};

/// (1 + tanh(z)) / 2 is the sigmoid of 2 z.
struct GeluTanh {
    static HWY_INLINE Floats of(Floats x) {
        return times_sigmoid(x, x * polynomial(x * x, 0.0713548163F, 1.59576912F));
    }
};

struct HardSwish {
    static HWY_INLINE Floats of(Floats x) { return x * HardSigmoid::of(x, floats(1.0F / 6), floats(0.5F)); }
};

struct Negation {
    static HWY_INLINE Floats of(Floats x) { return hn::Neg(x); }
};

struct Square {
    static HWY_INLINE Floats of(Floats x) { return x * x; }
};

struct SquareRoot {
    static HWY_INLINE Floats of(Floats x) { return hn::Sqrt(x); }
};

/// Near 0 the difference cancels, and the series is exact.
struct Erf {
    static HWY_INLINE Floats of(Floats x) {
        const Floats series = x * polynomial(x * x, -0.0268661706F, 0.112837917F, -0.376126389F, 1.12837917F);
        const Floats far = hn::NegMulAdd(floats(2), normal_tail(hn::Abs(x) * floats(1.41421356F)), floats(1));
        return hn::IfThenElse(hn::Abs(x) > floats(0.25F), hn::CopySign(far, x), series);
    }
};

struct Difference {
    static HWY_INLINE Floats of(Floats a, Floats b) { return a - b; }
};

struct Product {
    static HWY_INLINE Floats of(Floats a, Floats b) { return a * b; }
};

struct Quotient {
    static HWY_INLINE Floats of(Floats a, Floats b) { return a / b; }
};

struct Select {
    static HWY_INLINE Floats of(Floats a, Floats b, Floats condition) {
        return hn::IfThenElse(hn::RebindMask(FloatTag(), bits_of(condition) == words(0)), b, a);
    }
};

struct Quantize {
    /// What is too large for this rounding saturates anyway.
    static HWY_INLINE Floats of(Floats x, Floats scale, Floats zero_point) {
        return x / scale + floats(rounding_shift) - floats(rounding_shift) + zero_point;
    }
};

struct Dequantize {
    static HWY_INLINE Floats of(Floats x, Floats scale, Floats zero_point) { return (x - zero_point) * scale; }
};

struct Normalize {
    static HWY_INLINE Floats of(Floats x, Floats scale, Floats bias, Floats mean, Floats variance, Floats epsilon) {
        return hn::MulAdd(x - mean, scale / hn::Sqrt(variance + epsilon), bias);
    }
};

MapRoutine target_routine(VectorFunction function) {
    // In the order of VectorFunction.
    constexpr std::array<MapRoutine, static_cast<size_t>(VectorFunction::normalize) + 1> routines{
        // clang-format off
        map_rows<Clip, 1>, map_rows<LeakyRelu, 1>, map_rows<Swish, 1>, map_rows<HardSigmoid, 1>, map_rows<Sigmoid, 1>,
        map_rows<Tanh, 1>, map_rows<Gelu, 1>, map_rows<GeluTanh, 1>, map_rows<HardSwish, 1>, map_rows<Negation, 1>,
        map_rows<Square, 1>, map_rows<SquareRoot, 1>, map_rows<Erf, 1>,
        map_rows<Sum, 2>, map_rows<Difference, 2>, map_rows<Product, 2>, map_rows<Quotient, 2>, map_rows<Smallest, 2>,
        map_rows<Largest, 2>, map_rows<LeakyRelu, 2>,
        map_rows<Select, 3>, map_rows<Quantize, 3>, map_rows<Dequantize, 3>, map_rows<Normalize, 5>
        // clang-format on
    };
    return routines.at(static_cast<size_t>(function));
}

template <class Format>
MapRoutine routine_in(VectorFunction function) {
    using enum VectorFunction;
    if constexpr (!std::is_same_v<Format, Quantized>) {
        if (function == difference || function == quotient) {
            return function == difference ? map_rows<Difference, 2, Format, Format>
                                          : map_rows<Quotient, 2, Format, Format>;
        }
        if (function == minimum || function == maximum) {
            return function == minimum ? map_rows<Smallest, 2, Format, Format> : map_rows<Largest, 2, Format, Format>;
        }
    }
    return function == clip         ? map_rows<Clip, 1, Format, Format>
           : function == leaky_relu ? map_rows<LeakyRelu, 1, Format, Format>
           : function == sum        ? map_rows<Sum, 2, Format, Format>
           : function == product    ? map_rows<Product, 2, Format, Format>
                                    : nullptr;
}

MapRoutine target_narrow_routine(VectorFunction function, DType dtype) {
    return dtype == DType::f16    ? routine_in<F16>(function)
           : dtype == DType::bf16 ? routine_in<BF16>(function)
           : is_quantized(dtype)  ? routine_in<Quantized>(function)
                                  : nullptr;
}

/// Narrow words whose bits travel in the lanes of floats.
template <class Word>
struct LowBits : Lanes<Word> {
    using typename Lanes<Word>::StoredVector;
    explicit LowBits(const ByteCoding& /*coding*/) {}
    HWY_INLINE Floats decode(StoredVector stored) const { return from_bits(hn::PromoteTo(WordTag(), stored)); }
    HWY_INLINE StoredVector encode(Floats value) const {
        return low_bits(typename Lanes<Word>::StoredTag(), bits_of(value));
    }
};

struct Same {
    template <class Vector>
    static HWY_INLINE Vector of(Vector value) {
        return value;
    }
};

/// Rounding to bf16 could turn a NaN with low bits into a number.
struct WithPlainNan {
    static HWY_INLINE Floats of(Floats x) { return hn::IfThenElse(x == x, x, floats(NAN)); }
};

template <class Format, class Storing = Same>
MapRoutine load_or_store(bool loads) {
    return loads ? map_rows<Same, 1, Format, F32> : map_rows<Storing, 1, F32, Format>;
}

MapRoutine target_conversion(DType from, DType to) {
    if (from == to) {
        return item_size(from) == 4   ? map_rows<Same, 1, F32, F32>
               : item_size(from) == 2 ? map_rows<Same, 1, Plain<uint16_t>, Plain<uint16_t>>
               : item_size(from) == 1 ? map_rows<Same, 1, Plain<uint8_t>, Plain<uint8_t>>
                                      : nullptr;
    }
    const bool loads = item_size(to) == 4;
    const DType narrow = loads ? from : to;
    const DType wide = loads ? to : from;
    if (wide == DType::u32 && (narrow == DType::u8 || narrow == DType::u16)) {
        return narrow == DType::u8 ? load_or_store<LowBits<uint8_t>>(loads) : load_or_store<LowBits<uint16_t>>(loads);
    }
    if (wide != DType::f32) {
        return nullptr;
    }
    return narrow == DType::f16                          ? load_or_store<F16>(loads)
           : narrow == DType::bf16                       ? load_or_store<BF16, WithPlainNan>(loads)
           : item_size(narrow) == 1 && !is_float(narrow) ? load_or_store<Quantized>(loads)
                                                         : nullptr;
}

}  // namespace
}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::rowwise {

HWY_EXPORT(target_routine);
HWY_EXPORT(target_narrow_routine);
HWY_EXPORT(target_conversion);

MapRoutine vector_routine(VectorFunction function) {
    return HWY_DYNAMIC_DISPATCH(target_routine)(function);
}

MapFunction vector_function(VectorFunction function, const Problem& problem, const MapConstants& constants) {
    const DType dtype = problem.dtype();
    const bool has_one_type =
        std::ranges::count(problem.tensors, dtype, &TensorDesc::dtype) == std::ssize(problem.tensors);
    const MapRoutine narrow = has_one_type ? HWY_DYNAMIC_DISPATCH(target_narrow_routine)(function, dtype) : nullptr;
    return narrow != nullptr ? MapFunction{narrow, constants, dtype} : MapFunction{vector_routine(function), constants};
}

MapRoutine vector_conversion(DType from, DType to) {
    return HWY_DYNAMIC_DISPATCH(target_conversion)(from, to);
}

}  // namespace aclbench::rowwise
#endif
