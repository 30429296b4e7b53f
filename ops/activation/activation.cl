// The functions of `activation`, for map.cl. One program has them all, since all work-items take the same branch.

enum { RELU, RELU6, LEAKY_RELU, SIGMOID, TANH, GELU, HARD_SWISH };

// The upper tail of the normal distribution, within 2^-24. The polynomial is a minimax fit to its logarithm, and
// falls without end. This takes half the time of erf.
INLINE values_t normal_tail(values_t t) {
    values_t p = -1.77716883e-06f * t + 2.82689961e-05f;
    p = (p * t - 0.000140567837f) * t - 0.000230411226f;
    p = (p * t + 0.00716453714f) * t - 0.0525521992f;
    p = (p * t - 0.459194154f) * t - 1.15110634f;
    return power_of_two(p * t - 1);
}

INLINE values_t activated(values_t x, uint function, float parameter) {
    const values_t zero = 0;
    switch (function) {
        case LEAKY_RELU:
            return x < zero ? x * parameter : x;
#if !defined(BYTE)
        case SIGMOID: {
            const values_t e = exponential(-fabs(x));
            return (x < zero ? e : (values_t)1) / (1 + e);
        }
        case TANH: {
            // Near 0 the quotient cancels, and the series is exact.
            const values_t e = exponential(-2 * fabs(x));
            const values_t square = x * x;
            const values_t series = x + x * square * ((square * (-17.0f / 315) + 2.0f / 15) * square - 1.0f / 3);
            return square < 0.03f ? series : copysign((1 - e) / (1 + e), x);
        }
        case GELU: {
            const values_t tail = normal_tail(fabs(x));
            return x * (x < zero ? tail : 1 - tail);
        }
        case HARD_SWISH:
            return x * clamp(x * (1.0f / 6) + 0.5f, 0.0f, 1.0f);
#endif
        default:
            return x < zero ? zero : x > parameter ? (values_t)parameter : x;
    }
}

INLINE packet_t mapped(packet_t a, packet_t unused, Constants constants) {
    return encode(activated(decode(a, constants.a), constants.function, constants.parameter), constants.dst);
}
