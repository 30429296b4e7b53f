// The functions of `binary` that binary.cl lacks, for elementwise.cl.

enum { ADD, SUB, MUL, DIV, MIN, MAX, POW, PRELU, FMOD, MOD, AND, OR, XOR };

#if INTEGERS
// Unsigned arithmetic wraps round, and gives the right low bits for any narrower type.
INLINE ulong of_integers(ulong a, ulong b, bool is_signed, uint function) {
    const bool a_negative = is_signed && as_long(a) < 0;
    const bool b_negative = is_signed && as_long(b) < 0;
    const bool is_less = a_negative != b_negative ? a_negative : a < b;
    switch (function) {
        case ADD:
            return a + b;
        case SUB:
            return a - b;
        case MUL:
            return a * b;
        case MIN:
            return is_less ? a : b;
        case MAX:
            return is_less ? b : a;
        case PRELU:
            return a_negative ? a * b : a;
        case AND:
            return a & b;
        case OR:
            return a | b;
        case XOR:
            return a ^ b;
        case POW: {
            ulong power = b_negative && a + 1 > 2 ? 0 : 1;
            for (; b != 0; b >>= 1, a *= a) {
                power *= b & 1 ? a : 1;
            }
            return power;
        }
        default: {
            const ulong size = (a_negative ? -a : a) / max(b_negative ? -b : b, 1ul);
            const ulong quotient = a_negative != b_negative ? -size : size;
            const ulong remainder = a - quotient * b;
            return function == DIV ? quotient : remainder + (function == MOD && remainder != 0 && a_negative != b_negative ? b : 0);
        }
    }
}

INLINE void compute(Run dst, const Run* in, Constants constants) {
    ROLLED for (uint lane = 0; lane < dst.count; ++lane) {
        write_item(dst, lane, of_integers(read_integer(in[0], lane), read_integer(in[1], lane), is_signed(dst), constants.function));
    }
}
#else
INLINE void compute(Run dst, const Run* in, Constants constants) {
    Floats a = {read_floats(in[0])};
    const Floats b = {read_floats(in[1])};
    ROLLED for (uint lane = 0; lane < dst.count; ++lane) {
        a.at[lane] = constants.function == POW ? pow(a.at[lane], b.at[lane]) : fmod(a.at[lane], b.at[lane]);
    }
    write_floats(dst, a.all);
}
#endif
