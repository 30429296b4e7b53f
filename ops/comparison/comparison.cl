// For elementwise.cl. The constants' `function` holds the orders for which the result is true.

#define LESS 1u
#define EQUAL 2u
#define GREATER 4u
#define UNORDERED 8u

INLINE void compute(Run dst, const Run* in, Constants constants) {
#if INTEGERS
    ROLLED for (uint lane = 0; lane < dst.count; ++lane) {
        const ulong a = in_unsigned_order(in[0], read_integer(in[0], lane));
        const ulong b = in_unsigned_order(in[1], read_integer(in[1], lane));
        write_item(dst, lane, (constants.function & (a < b ? LESS : a == b ? EQUAL : GREATER)) != 0);
    }
#else
    const values_t a = read_floats(in[0]);
    const values_t b = read_floats(in[1]);
#define RESULT(order) (packet_t)((constants.function & order) / order)
    write_words(dst, a < b ? RESULT(LESS) : a == b ? RESULT(EQUAL) : a > b ? RESULT(GREATER) : RESULT(UNORDERED));
#endif
}
