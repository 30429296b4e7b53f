// Convolution with one input channel for each filter. A work-item computes ROWS by COLUMNS pixels of LANES channels.
// TAPS is the side of a square, undilated window whose stride is STRIDE, or 0 for any window. With 3 taps, each input
// is loaded once for all of the item's pixels. With more, it is loaded once for each row of those pixels.
// ALONG_X: the item's four pixels in a row are an aligned vector, and so are their inputs from the PAD-th on.

#if LANES == 4
typedef value4 lanes_t;
#else
typedef value_t lanes_t;
#endif
#define INPUT_COLUMNS ((COLUMNS - 1) * STRIDE + TAPS)

typedef struct {
    Divisor channel_blocks, x_blocks, y_blocks, multiplier;
    uint count, channels_first, prefetches;
} Blocks;

INLINE lanes_t load_input(const Product* p, global const stored_t* src, index_t plane, uint y, uint x) {
    global const stored_t* from = src + (plane + y * (index_t)p->a.y + x * (index_t)p->a.x);
    const bool inside = (y < p->in_h) & (x < p->in_w);
#if LANES == 4
    return decode4(load4_if(inside, from, p->a_coding), p->a_coding);
#else
    return decode(inside ? *from : stored_zero(p->a_coding), p->a_coding);
#endif
}

#if TAPS
INLINE void load_row(lanes_t row[INPUT_COLUMNS], const Product* p, global const stored_t* src, index_t plane, uint y,
                     uint left) {
    UNROLL for (uint x = 0; x < INPUT_COLUMNS; ++x) {
#if ALONG_X
        if (x - PAD < 4 * STRIDE) {
            if ((x - PAD) % 4 == 0) {
                global const stored_t* from = src + (plane + y * (index_t)p->a.y + left + PAD) + (x - PAD);
                const value4 four = decode4(load4_if(y < p->in_h, from, p->a_coding), p->a_coding);
                row[x] = four.x, row[x + 1] = four.y, row[x + 2] = four.z, row[x + 3] = four.w;
            }
            continue;
        }
#endif
        row[x] = load_input(p, src, plane, y, left + x);
    }
}
#endif

INLINE void store_results(const Product* p, const lanes_t sums[ROWS * COLUMNS], const Column columns[LANES],
                          global stored_t* dst, index_t plane, uint first_y, uint first_x) {
    UNROLL for (uint i = 0; i < ROWS * COLUMNS; i += ALONG_X ? 4 : 1) {
        const uint y = first_y + i / COLUMNS;
        const uint x = first_x + i % COLUMNS;
#if ALONG_X
        const Column same[4] = {columns[0], columns[0], columns[0], columns[0]};
        typedef stored4 result_t;
        const result_t result = results_of(p, (value4)(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]), same);
#elif LANES == 4
        typedef stored4 result_t;
        const result_t result = results_of(p, sums[i], columns);
#else
        typedef stored_t result_t;
        const result_t result = result_of(p, sums[i], columns[0]);
#endif
        if ((y < p->out_h.value) & (x < p->out_w.value)) {
            *(global result_t*)(dst + (plane + y * (index_t)p->dst.y + x * (index_t)p->dst.x)) = result;
        }
    }
}

kernel void conv2d_depthwise(global const stored_t* restrict src, global const bias_t* restrict bias,
                             global stored_t* restrict dst, global const value_t* restrict workspace, Product p,
                             Schedule s, Blocks blocks) {
    uint image = get_global_id(0);
    if (image >= blocks.count) {
        return;
    }
    uint channel = blocks.channels_first ? take_digit(&image, blocks.channel_blocks) * LANES : 0;
    const uint first_x = take_digit(&image, blocks.x_blocks) * COLUMNS;
    const uint first_y = take_digit(&image, blocks.y_blocks) * ROWS;
    channel = blocks.channels_first ? channel : take_digit(&image, blocks.channel_blocks) * LANES;

    const index_t plane =
        p.a.offset + image * (index_t)p.a.image + quotient(channel, blocks.multiplier) * (index_t)p.a.channel;
    const uint top = first_y * p.stride_y - p.pad_top;
    const uint left = first_x * p.stride_x - p.pad_left;
    global const value_t* weights = workspace + ((index_t)s.b_offset + channel);
#define WEIGHT(tap) (*(global const lanes_t*)(weights + (tap) * (index_t)s.b_row))

    const index_t to = p.dst.offset + image * (index_t)p.dst.image + channel * (index_t)p.dst.channel;
    const bool beside_gap = blocks.channels_first ? channel == 0 || channel + LANES == p.columns
                                                  : first_x == 0 || first_x + COLUMNS >= p.out_w.value;
    if (HAS_PTX && blocks.prefetches && beside_gap) {
        UNROLL for (uint i = 0; i < ROWS * COLUMNS; ++i) {
            const uint y = min(first_y + i / COLUMNS, p.out_h.value - 1);
            const uint x = min(first_x + i % COLUMNS, p.out_w.value - 1);
            WILL_WRITE(dst + (to + y * (index_t)p.dst.y + x * (index_t)p.dst.x));
        }
    }

    Column columns[LANES];
    UNROLL for (uint lane = 0; lane < LANES; ++lane) {
        columns[lane] = column_at(&p, bias, (global const float*)workspace, 0, channel + lane);
    }
    lanes_t sums[ROWS * COLUMNS] = {0};
#if TAPS > 3
    _Pragma("nounroll") for (uint tap_y = 0; tap_y < TAPS; ++tap_y) {
        lanes_t taps[TAPS];
        UNROLL for (uint tap_x = 0; tap_x < TAPS; ++tap_x) {
            taps[tap_x] = WEIGHT(tap_y * TAPS + tap_x);
        }
        UNROLL for (uint y = 0; y < ROWS; ++y) {
            lanes_t row[INPUT_COLUMNS];
            load_row(row, &p, src, plane, top + y * STRIDE + tap_y, left);
            UNROLL for (uint i = 0; i < COLUMNS * TAPS; ++i) {
                sums[y * COLUMNS + i % COLUMNS] += row[i % COLUMNS * STRIDE + i / COLUMNS] * taps[i / COLUMNS];
            }
        }
    }
#elif TAPS
    lanes_t taps[TAPS * TAPS];
    UNROLL for (uint tap = 0; tap < TAPS * TAPS; ++tap) {
        taps[tap] = WEIGHT(tap);
    }
    UNROLL for (uint y = 0; y < (ROWS - 1) * STRIDE + TAPS; ++y) {
        lanes_t row[INPUT_COLUMNS];
        load_row(row, &p, src, plane, top + y, left);
        UNROLL for (uint x = 0; x < INPUT_COLUMNS; ++x) {
            UNROLL for (uint i = 0; i < ROWS * COLUMNS; ++i) {
                const uint tap_y = y - i / COLUMNS * STRIDE;
                const uint tap_x = x - i % COLUMNS * STRIDE;
                if (tap_y < TAPS && tap_x < TAPS) {
                    sums[i] += row[x] * taps[tap_y * TAPS + tap_x];
                }
            }
        }
    }
#else
    for (uint tap_y = 0; tap_y < p.kernel_h; ++tap_y) {
        for (uint tap_x = 0; tap_x < p.kernel_w.value; ++tap_x) {
            const lanes_t weight = WEIGHT(tap_y * p.kernel_w.value + tap_x);
            UNROLL for (uint i = 0; i < ROWS * COLUMNS; ++i) {
                sums[i] += weight * load_input(&p, src, plane, top + i / COLUMNS * p.stride_y + tap_y * p.dilation_y,
                                               left + i % COLUMNS * p.stride_x + tap_x * p.dilation_x);
            }
        }
    }
#endif

    if (is_clamped(&p)) {
        store_results(&p, sums, columns, dst, to, first_y, first_x);
    } else {  // Constants, so that the comparisons are compiled away.
        p.lowest = -INFINITY;
        p.highest = INFINITY;
        store_results(&p, sums, columns, dst, to, first_y, first_x);
    }
}
