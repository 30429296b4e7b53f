// The functions of `unary`, for elementwise.cl.

enum {
    ABS, NEG, SIGN, FLOOR, CEIL, ROUND, SQUARE, RECIPROCAL, SQRT, EXP, LOG, SIN, COS, ERF, SOFTPLUS, MISH,
    SWISH, ELU, SELU, HARD_SIGMOID, CLIP
};

#if INTEGERS
INLINE void compute(Run dst, const Run* in, Constants constants) {
    ROLLED for (uint lane = 0; lane < dst.count; ++lane) {
        const ulong x = read_integer(in[0], lane);
        const ulong sign = as_long(x) < 0 ? -1l : x != 0;
        write_item(dst, lane, constants.function == SIGN ? sign : constants.function == ABS ? sign * x : -x);
    }
}
#else
// These are long, so a program holds them once and not for each lane.
INLINE float of_lane(float x, uint function, float alpha, float beta) {
    switch (function) {
        case FLOOR:
            return floor(x);
        case CEIL:
            return ceil(x);
        case ROUND:
            return rint(x);
        case EXP:
            return exp(x);
        case LOG:
            return log(x);
        case SIN:
            return sin(x);
        case COS:
            return cos(x);
        case SOFTPLUS:
        case MISH: {
            const float softplus = (x < 0 ? 0 : x) + log1p(exp(-fabs(x)));
            return function == MISH ? x * tanh(softplus) : softplus;
        }
        default:
            return beta * (x < 0 ? alpha * expm1(x) : x);
    }
}

INLINE values_t clipped(values_t x, float low, float high) {
    const values_t raised = x < low ? (values_t)low : x;
    return raised > high ? (values_t)high : raised;
}

INLINE values_t of_floats(values_t x, uint count, Constants constants) {
    switch (constants.function) {
        case ABS:
            return fabs(x);
        case NEG:
            return -x;
        case SIGN:
            return x > 0.0f ? (values_t)1 : x < 0.0f ? (values_t)-1 : x;
        case SQUARE:
            return x * x;
        case RECIPROCAL:
            return 1 / x;
        case SQRT:
            return sqrt(x);
        case ERF: {
            // Near 0 the difference cancels, and the series is exact.
            const values_t square = x * x;
            const values_t series = x * (((square * -0.0268661706f + 0.112837917f) * square - 0.376126389f) * square + 1.12837917f);
            return fabs(x) > 0.25f ? copysign(1 - 2 * normal_tail(fabs(x) * M_SQRT2_F), x) : series;
        }
        case SWISH:
            return x * sigmoid(x * constants.parameter);
        case HARD_SIGMOID:
            return clipped(x * constants.parameter + constants.second_parameter, 0, 1);
        case CLIP:
            return clipped(x, constants.second_parameter, constants.parameter);
        default: {
            Floats lanes = {x};
            ROLLED for (uint lane = 0; lane < count; ++lane) {
                lanes.at[lane] = of_lane(lanes.at[lane], constants.function, constants.parameter, constants.second_parameter);
            }
            return lanes.all;
        }
    }
}

INLINE void compute(Run dst, const Run* in, Constants constants) {
    write_floats(dst, of_floats(read_floats(in[0]), dst.count, constants));
}
#endif
