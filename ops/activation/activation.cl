// The functions of `activation`, for map.cl. One program has them all, since all work-items take the same branch.

enum { RELU, RELU6, LEAKY_RELU, SIGMOID, TANH, GELU, HARD_SWISH, SILU, GELU_TANH };

INLINE values_t activated(values_t x, uint function, float parameter) {
    const values_t zero = 0;
    switch (function) {
        case LEAKY_RELU:
            return x < zero ? x * parameter : x;
#if !defined(BYTE)
        case SIGMOID:
            return sigmoid(x);
        case SILU:
            return x * sigmoid(x);
        case GELU_TANH:  // (1 + tanh(z)) / 2 is the sigmoid of 2 z.
            return x * sigmoid(x * (x * x * 0.0713548163f + 1.59576912f));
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
