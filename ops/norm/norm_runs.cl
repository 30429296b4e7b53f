// For a CPU device, where rows are made of aligned packets. A work-item takes a run of sets. It writes one while it
// sums the next, so that reads from memory and writes to it overlap. With SHARES_WEIGHTS, a row has one scale and one
// bias.

typedef struct {
    Walk sets, rows;
    long columns, bias_shift;
    uint set_count, row_count, run, has_bias, centred, unused;
    float set_size, epsilon;
} Runs;

// Without swizzles, in which Oclgrind 21.10 loses track of which lanes are initialised.
INLINE float sum_of_lanes(float16 x) {
    const uint16 lanes = (uint16)(LANE_LIST((uint)));
    UNROLL for (uint distance = 8; distance > 0; distance /= 2) {
        x += shuffle(x, lanes ^ distance);
    }
    return x.s0;
}

INLINE void sum_around(float centre, global const stored_t* set, const Runs* r, float* sum, float* squares) {
    float16 sums = 0;
    float16 terms = 0;
    for (uint row = 0; row < r->row_count; ++row) {
        global const stored_t* from = set + place_at(&r->rows, row).a;
        for (long at = 0; at < r->columns; at += 16) {
            const float16 x = load_whole(from + at) - centre;
            sums += x;
            terms += x * x;
        }
    }
    *sum = sum_of_lanes(sums);
    *squares = sum_of_lanes(terms);
}

INLINE float16 first_of(global const stored_t* weights) {
    const Coding none = {0};
    return decode(AS_PACKET((stored_lanes)weights[0]), none);
}

kernel void norm_runs(global stored_t* dst, global const stored_t* src, global const stored_t* restrict scale,
                      global const stored_t* restrict bias, Runs r) {
    const uint first = get_global_id(0) * r.run;
    const uint end = min(first + r.run, r.set_count);
    const long columns = r.columns;
    const bool shares_bias = SHARES_WEIGHTS ? r.has_bias : false;
    const bool loads_bias = SHARES_WEIGHTS ? false : r.has_bias;
    const float share = 1 / r.set_size;
    Place place = place_at(&r.sets, first);
    float sum, squares;
    sum_around(0, src + place.a, &r, &sum, &squares);
    for (uint set = first; set < end; ++set) {
        // The mean square less the squared mean cancels, unless the mean is small against the deviation.
        const float mean = r.centred ? sum * share : 0;
        float variance = squares * share - mean * mean;
        if (mean != 0 && !(2 * mean * mean <= variance && variance <= FLT_MAX)) {
            sum_around(mean, src + place.a, &r, &sum, &squares);
            variance = squares * share;
        }
        const float factor = rsqrt(variance + r.epsilon);
        const Place next = place_at(&r.sets, min(set + 1, end - 1));
        float16 sums = 0;
        float16 terms = 0;
        for (uint row = 0; row < r.row_count; ++row) {
            const Place within = place_at(&r.rows, row);
            global const stored_t* from = src + (place.a + within.a);
            global const stored_t* later = src + (next.a + within.a);
            global const stored_t* scales = scale + (place.b + within.b);
            global const stored_t* biases = bias + (place.b + within.b + (index_t)r.bias_shift);
            global stored_t* to = dst + (place.dst + within.dst);
            const float16 shared_scale = SHARES_WEIGHTS ? first_of(scales) : (float16)1;
            const float16 shared_bias = shares_bias ? first_of(biases) : (float16)0;
            for (long at = 0; at < columns; at += 16) {
                FETCH_AHEAD(later + at);
                const float16 x = load_whole(later + at);
                sums += x;
                terms += x * x;
                const float16 times = SHARES_WEIGHTS ? shared_scale : load_whole(scales + at);
                const float16 added = loads_bias ? load_whole(biases + at) : shared_bias;
                store_whole((load_whole(from + at) - mean) * factor * times + added, to + at);
            }
        }
        sum = sum_of_lanes(sums);
        squares = sum_of_lanes(terms);
        place = next;
    }
}
