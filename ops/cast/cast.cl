// For elementwise.cl. The constants' `function` says whether an f8 output saturates.

#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real_t;
#else
typedef float real_t;
#endif

// Whether `read_floats` takes the type.
INLINE bool is_narrow(Run run) {
    return run.of.bytes < 8 && run.of.type != TYPE_u32;
}

INLINE bool takes_floats(Run dst) {
    const int type = dst.of.type;
    return type == TYPE_f32 || type == TYPE_f16 || type == TYPE_bf16 || type == TYPE_f8e4m3 || type == TYPE_f8e5m2;
}

INLINE real_t real_at(Run src, uint lane, float if_narrow) {
#if INTEGERS
    const ulong integer = read_integer(src, lane);
    return is_signed(src) ? (real_t)as_long(integer) : (real_t)integer;
#elif HAS_F64
    return is_narrow(src) ? if_narrow : as_double(read_item(src, lane));
#else
    return if_narrow;
#endif
}

INLINE void compute(Run dst, const Run* in, Constants constants) {
    const Run src = in[0];
    Floats floats = {(values_t)0};
    if (is_narrow(src)) {
        floats.all = read_floats(src);
    }
    if (takes_floats(dst)) {
        if (!is_narrow(src)) {
            ROLLED for (uint lane = 0; lane < dst.count; ++lane) {
                floats.at[lane] = real_at(src, lane, 0);
            }
        }
        write_floats(dst, constants.function ? saturated(dst, floats.all) : floats.all);
        return;
    }
    ROLLED for (uint lane = 0; lane < dst.count; ++lane) {
        const real_t x = real_at(src, lane, floats.at[lane]);
#if INTEGERS
        ulong bits = read_integer(src, lane);
#else
        ulong bits = x < 0 ? as_ulong(convert_long_sat(x)) : convert_ulong_sat(x);
#endif
#if HAS_F64
        bits = dst.of.type == TYPE_f64 ? as_ulong(x) : bits;
#endif
        write_item(dst, lane, dst.of.type == TYPE_bool ? x != 0 : bits);
    }
}
