// Powers, for arguments that are not positive.

#if FOR_CPU
// CPU runtimes may compute exp2 one lane at a time. The polynomial is that of ops/kernels/cpu/math-inl.h.
INLINE values_t power_of_two(values_t x) {
    const values_t held = x < -127.0f ? (values_t)-127.0f : x;
    const values_t shifted = held + (ROUNDING_SHIFT + 127);
    const values_t f = held - (shifted - (ROUNDING_SHIFT + 127));
    const values_t slope = (((0.00132647425f * f + 0.009671518f) * f + 0.0555073376f) * f + 0.24022242f) * f + 0.693146978f;
    return WIDE(as_float)(WIDE(as_uint)(shifted) << 23) * (slope * f + 1);
}
#elif HAS_PTX
// A quarter of the instructions of exp2, which takes pains over results below 2^-126.
INLINE float flushed_power(float x) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

INLINE values_t power_of_two(values_t x) {
    const Floats lanes = {x};
#define POWER(lane) flushed_power(lanes.at[lane])
    return (values_t)(LANE_LIST(POWER));
}
#else
#define power_of_two exp2
#endif

INLINE values_t exponential(values_t x) {
    return power_of_two(x * M_LOG2E_F);
}

INLINE values_t sigmoid(values_t x) {
    const values_t e = exponential(-fabs(x));
    return (x < (values_t)0 ? e : (values_t)1) / (1 + e);
}

// The upper tail of the normal distribution, within 2^-24. The polynomial is a minimax fit to its logarithm, and
// falls without end. This takes half the time of erf.
INLINE values_t normal_tail(values_t t) {
    values_t p = -1.77716883e-06f * t + 2.82689961e-05f;
    p = (p * t - 0.000140567837f) * t - 0.000230411226f;
    p = (p * t + 0.00716453714f) * t - 0.0525521992f;
    p = (p * t - 0.459194154f) * t - 1.15110634f;
    return power_of_two(p * t - 1);
}
