// The common functions of `binary`, for map.cl. One program has them all, since all work-items take the same branch.

enum { ADD, SUB, MUL, DIV, MIN, MAX, POW, PRELU };

INLINE values_t combined(values_t a, values_t b, uint function) {
    switch (function) {
        case MUL:
            return a * b;
#if !defined(BYTE)
        case SUB:
            return a - b;
        case DIV:
            return a / b;
        case MIN:
            return b < a || b != b ? b : a;
        case MAX:
            return LARGER(a, b);
        case PRELU:
            return a < (values_t)0 ? a * b : a;
#endif
        default:
            return a + b;
    }
}

INLINE packet_t mapped(packet_t a, packet_t b, Constants constants) {
    return encode(combined(decode(a, constants.a), decode(b, constants.b), constants.function), constants.dst);
}
