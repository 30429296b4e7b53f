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
