// A work-item takes LANES neighbours along an axis that is not resized, which share their taps and weights. Under
// NEAREST it copies words, and otherwise this follows elements.cl.

#if NEAREST
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define WIDE(name) JOIN(name, LANES)
typedef STORED stored_t;
typedef WIDE(STORED) stored_lanes;
typedef struct {
    uint unused[3];
} Coding;
#endif

enum { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL };
enum { RESIZED_AXES = 4, LANE_ROLE = RESIZED_AXES };

// `role` is the number of a resized axis, LANE_ROLE, or anything higher.
typedef struct {
    long src, dst;
    Divisor extent;
    uint role, unused;
} WalkedAxis;

// See `Axis` in resize.h. One that is not in use has an input of 1 and a radius of 0.
typedef struct {
    long step;
    int input, taps;
    float shift, numerator, denominator, reciprocal, offset, sharpness, radius, unused;
} ResizedAxis;

typedef struct {
    WalkedAxis walk[MOST_AXES];
    ResizedAxis axes[RESIZED_AXES];
    long src_offset, dst_offset, src_lane, dst_lane;
    ulong fill;
    Coding coding;
    uint items, lanes, rounding, crops, is_cubic, excludes_outside, normalises;
    float cubic_a;
} Resize;

typedef union {
    stored_lanes all;
    stored_t at[LANES];
} Lanes;

INLINE stored_lanes load_lanes(global const stored_t* from, long step, uint count) {
    if (step == 1 && count == LANES) {
        return WIDE(vload)(0, from);
    }
    Lanes lanes;
    UNROLL for (uint lane = 0; lane < LANES; ++lane) {
        lanes.at[lane] = from[lane < count ? lane * step : 0];
    }
    return lanes.all;
}

INLINE void store_lanes(stored_lanes values, global stored_t* to, long step, uint count) {
    if (step == 1 && count == LANES) {
        WIDE(vstore)(values, 0, to);
        return;
    }
    const Lanes lanes = {values};
    UNROLL for (uint lane = 0; lane < LANES; ++lane) {
        if (lane < count) {
            to[lane * step] = lanes.at[lane];
        }
    }
}

// OpenCL's own division may be off by 2.5 units in the last place, and would then take the other side of a tie.
INLINE float position_of(const ResizedAxis* axis, uint output) {
    const float dividend = (output + axis->shift) * axis->numerator;
    const float estimate = dividend * axis->reciprocal;
    return fma(fma(-estimate, axis->denominator, dividend), axis->reciprocal, estimate) + axis->offset;
}

INLINE long offset_of(const ResizedAxis* axis, int input) {
    return (input < 0 ? 0 : input < axis->input ? input : axis->input - 1) * axis->step;
}

#if !NEAREST
INLINE float weight_of(const Resize* r, const ResizedAxis* axis, float at, int input) {
    if (axis->radius == 0) {
        return 1;
    }
    const float d = fabs(input - at) * axis->sharpness;
    const float a = r->cubic_a;
    const float weight = !r->is_cubic ? (d < 1 ? 1 - d : 0)
                         : d <= 1     ? ((a + 2) * d - (a + 3)) * d * d + 1
                                      : (d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0);
    // The factor keeps the sum of an antialiased axis's weights near 1.
    return r->excludes_outside && (uint)input >= (uint)axis->input ? 0 : weight * axis->sharpness;
}

// An input whose weight is 0 is not multiplied, since it may be infinite.
#define FOR_TAPS(k, outer_weight)                                                                               \
    for (int input##k = lowest[k]; input##k < lowest[k] + r->axes[k].taps; ++input##k)                          \
        for (float weight##k = (outer_weight)*weight_of(r, &r->axes[k], at[k], input##k); weight##k != 0; weight##k = 0)

INLINE stored_lanes interpolated(const Resize* r, global const stored_t* src, const float at[RESIZED_AXES], uint count) {
    int lowest[RESIZED_AXES];
    UNROLL for (uint k = 0; k < RESIZED_AXES; ++k) {
        const float whole = floor(at[k]);
        lowest[k] = (int)whole + (int)floor(at[k] - whole - r->axes[k].radius) + 1;
    }
    values_t sum = 0;
    float total = 0;
    FOR_TAPS(3, 1) FOR_TAPS(2, weight3) FOR_TAPS(1, weight2) {
        const long row = offset_of(&r->axes[3], input3) + offset_of(&r->axes[2], input2) + offset_of(&r->axes[1], input1);
        FOR_TAPS(0, weight1) {
            const stored_lanes terms = load_lanes(src + (row + offset_of(&r->axes[0], input0)), r->src_lane, count);
            sum += weight0 * decode(AS_PACKET(terms), r->coding);
            total += weight0;
        }
    }
    return AS_STORED(encode(r->normalises ? sum / total : sum, r->coding));
}
#endif

kernel void resize(global const stored_t* restrict src, global stored_t* restrict dst, Resize r) {
    uint rest = get_global_id(0);
    if (rest >= r.items) {
        return;
    }
    long from = r.src_offset;
    long to = r.dst_offset;
    uint outputs[RESIZED_AXES + 1] = {0, 0, 0, 0, 0};
    UNROLL for (uint axis = 0; axis < MOST_AXES; ++axis) {
        const uint digit = take_digit(&rest, r.walk[axis].extent);
        from += digit * r.walk[axis].src;
        to += digit * r.walk[axis].dst;
        UNROLL for (uint role = 0; role <= LANE_ROLE; ++role) {
            outputs[role] = r.walk[axis].role == role ? digit : outputs[role];
        }
    }
    const uint left = r.lanes - outputs[LANE_ROLE] * LANES;
    const uint count = left < LANES ? left : LANES;
    float at[RESIZED_AXES];
    bool is_outside = false;
    UNROLL for (uint k = 0; k < RESIZED_AXES; ++k) {
        at[k] = position_of(&r.axes[k], outputs[k]);
        is_outside |= r.crops && (at[k] < 0 || at[k] > r.axes[k].input - 1);
    }
    stored_lanes results = (stored_t)r.fill;
    if (!is_outside) {
#if NEAREST
        UNROLL for (uint k = 0; k < RESIZED_AXES; ++k) {
            const float whole = floor(at[k]);
            const float fraction = at[k] - whole;
            const bool rounds_up = r.rounding == PREFER_FLOOR  ? fraction > 0.5f
                                   : r.rounding == PREFER_CEIL ? fraction >= 0.5f
                                                               : r.rounding == CEIL && fraction > 0;
            from += offset_of(&r.axes[k], (int)whole + rounds_up);
        }
        results = load_lanes(src + from, r.src_lane, count);
#else
        results = interpolated(&r, src + from, at, count);
#endif
    }
    store_lanes(results, dst + to, r.dst_lane, count);
}
