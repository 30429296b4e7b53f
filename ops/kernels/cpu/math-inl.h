// Arithmetic on vectors that keeps NaNs. Highway includes this once for each instruction set.
#if defined(ACLBENCH_CPU_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACLBENCH_CPU_MATH_INL_H
#undef ACLBENCH_CPU_MATH_INL_H
#else
#define ACLBENCH_CPU_MATH_INL_H
#endif

#include <cmath>

#include "ops/kernels/cpu/formats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {

/// A NaN in `x` stays. On x86, Max and Min return their second argument unless the two are ordered.
HWY_INLINE Floats at_least(Floats x, Floats low) {
    return HWY_ARCH_X86 ? hn::Max(low, x) : hn::IfThenElse(x < low, low, x);
}

HWY_INLINE Floats at_most(Floats x, Floats high) {
    return HWY_ARCH_X86 ? hn::Min(high, x) : hn::IfThenElse(x > high, high, x);
}

/// Ways to fold values into one. `across` folds the lanes of a vector.
struct Sum {
    static constexpr float identity = 0;
    static HWY_INLINE Floats of(Floats a, Floats b) { return a + b; }
    static HWY_INLINE float across(Floats v) { return hn::GetLane(hn::SumOfLanes(FloatTag(), v)); }
};

struct Largest {
    static constexpr float identity = -INFINITY;
    static HWY_INLINE Floats of(Floats a, Floats b) { return hn::IfThenElse(a == a, at_least(b, a), a); }
    static HWY_INLINE float across(Floats v) {
        return hn::AllTrue(FloatTag(), v == v) ? hn::GetLane(hn::MaxOfLanes(FloatTag(), v)) : NAN;
    }
};

struct Smallest {
    static constexpr float identity = INFINITY;
    static HWY_INLINE Floats of(Floats a, Floats b) { return hn::IfThenElse(a == a, at_most(b, a), a); }
    static HWY_INLINE float across(Floats v) { return -Largest::across(hn::Neg(v)); }
};

/// The coefficients come highest power first.
template <class... Lower>
HWY_INLINE Floats polynomial(Floats x, float highest, Lower... lower) {
    Floats value = floats(highest);
    ((value = hn::MulAdd(value, x, floats(lower))), ...);
    return value;
}

/// 2^x as power * (1 + fraction * slope), for x up to 128. Below -126.5 the power is 0.
struct PowerOfTwo {
    Floats power, fraction, slope;

    explicit HWY_INLINE PowerOfTwo(Floats x) {
        const Floats shift = floats(rounding_shift + 127);
        const Floats held = at_least(x, floats(-127));
        const Floats shifted = held + shift;
        power = from_bits(hn::ShiftLeft<23>(bits_of(shifted)));
        fraction = held - (shifted - shift);
        // A minimax fit on [-1/2, 1/2], with a relative error of 1.6 * 2^-24.
        slope = polynomial(fraction, 0.00132647425F, 0.009671518F, 0.0555073376F, 0.24022242F, 0.693146978F);
    }

    HWY_INLINE Floats value() const { return power * hn::MulAdd(fraction, slope, floats(1)); }
    /// Accurate near x = 0 too.
    HWY_INLINE Floats less_one() const { return hn::MulAdd(power, fraction * slope, power - floats(1)); }
};

constexpr float log2_e = 1.44269504F;

HWY_INLINE Floats times_sigmoid(Floats factor, Floats x) {
    return factor / (floats(1) + PowerOfTwo(at_most(x * floats(-log2_e), floats(128))).value());
}

/// The upper tail of the normal distribution, within 0.3 * 2^-24. The polynomial is a minimax fit to its logarithm. It
/// falls without end, so large arguments need no care.
HWY_INLINE Floats normal_tail(Floats t) {
    return PowerOfTwo(polynomial(t, -1.77716883e-06F, 2.82689961e-05F, -0.000140567837F, -0.000230411226F,
                                 0.00716453714F, -0.0525521992F, -0.459194154F, -1.15110634F, -1.0F))
        .value();
}

}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
