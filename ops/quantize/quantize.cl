// For elementwise.cl. The constants' parameter is the largest magnitude of an f8 result.

INLINE void compute(Run dst, const Run* in, Constants constants) {
    values_t y = read_floats(in[0]) / read_floats(in[1]);
#if INPUTS == 3
    // An integer is rounded before its zero point is added. What is too large for this rounding saturates anyway.
    y = (HAS_F8 ? y : y + ROUNDING_SHIFT - ROUNDING_SHIFT) + read_floats(in[2]);
#endif
#if HAS_F8
    y = isinf(constants.parameter) ? y : saturated(dst, y);
#endif
    write_floats(dst, y);
}
