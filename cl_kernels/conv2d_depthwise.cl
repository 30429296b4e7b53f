// Convolution with one input channel for each filter. A work-item computes ROWS by COLUMNS pixels of LANES channels.
// TAPS is the side of a square, undilated window whose stride is STRIDE, or 0 for any window. With a known window, each
// input is loaded once for all of the item's pixels.

#if LANES == 4
typedef value4 lanes_t;
typedef stored4 stored_lanes;
#define DECODE decode4
#else
typedef value_t lanes_t;
typedef stored_t stored_lanes;
#define DECODE decode
#endif

typedef struct {
    Divisor channel_blocks, x_blocks, y_blocks, multiplier;
    uint count, channels_first;
} Blocks;

INLINE lanes_t load_input(const Product* p, global const stored_t* src, index_t plane, uint y, uint x) {
    const index_t index = plane + y * (index_t)p->a.y + x * (index_t)p->a.x;
    const bool inside = (y < p->in_h) & (x < p->in_w);
    return DECODE(inside ? *(global const stored_lanes*)(src + index) : (stored_lanes)stored_zero(p->a_coding),
                  p->a_coding);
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

    lanes_t sums[ROWS * COLUMNS];
    UNROLL for (uint i = 0; i < ROWS * COLUMNS; ++i) {
        sums[i] = 0;
    }
#if TAPS
    lanes_t taps[TAPS * TAPS];
    UNROLL for (uint tap = 0; tap < TAPS * TAPS; ++tap) {
        taps[tap] = WEIGHT(tap);
    }
    UNROLL for (uint y = 0; y < (ROWS - 1) * STRIDE + TAPS; ++y) {
        UNROLL for (uint x = 0; x < (COLUMNS - 1) * STRIDE + TAPS; ++x) {
            const lanes_t input = load_input(&p, src, plane, top + y, left + x);
            UNROLL for (uint i = 0; i < ROWS * COLUMNS; ++i) {
                const uint tap_y = y - i / COLUMNS * STRIDE;
                const uint tap_x = x - i % COLUMNS * STRIDE;
                if (tap_y < TAPS && tap_x < TAPS) {
                    sums[i] += input * taps[tap_y * TAPS + tap_x];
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

    Column columns[LANES];
    UNROLL for (uint lane = 0; lane < LANES; ++lane) {
        columns[lane] = column_at(&p, bias, (global const float*)workspace, 0, channel + lane);
    }
    const index_t to = p.dst.offset + image * (index_t)p.dst.image + channel * (index_t)p.dst.channel;
    UNROLL for (uint i = 0; i < ROWS * COLUMNS; ++i) {
        const uint y = first_y + i / COLUMNS;
        const uint x = first_x + i % COLUMNS;
#if LANES == 4
        const stored4 result = results_of(&p, sums[i], columns);
#else
        const stored_t result = result_of(&p, sums[i], columns[0]);
#endif
        if (y < p.out_h.value && x < p.out_w.value) {
            *(global stored_lanes*)(dst + (to + y * (index_t)p.dst.y + x * (index_t)p.dst.x)) = result;
        }
    }
}
