// A work-item pools ROWS pixels, one below the other, of LANES channels. With ADJACENT these are one packet in memory.
// Otherwise they are far apart, so that neighbouring work-items read neighbouring elements in any layout.
// TAPS is the side of a square, undilated window whose vertical stride is STRIDE, or 0 for any window.
//
// With ALONG_X the lanes are instead neighbouring pixels of one channel. They are an aligned packet, and their inputs
// from the PAD-th on are STRIDE such packets.

typedef struct {
    long offset, image, channel, y, x;
} Image;

typedef struct {
    Divisor dilation;
    int input, outputs, taps, stride, before, after;
} Slide;

typedef struct {
    Image src, dst;
    Slide y, x;
    Divisor channel_blocks, columns, row_blocks;
    Coding src_coding, dst_coding;
    float scale;
    uint items, channels, channels_first, counts_border, prefetches;
} Pool;

#if AVERAGE
#define POOLED(a, b) ((a) + (b))
#elif defined(BYTE)
#define POOLED(a, b) fmax(a, b)
#else
#define POOLED(a, b) LARGER(a, b)
#endif

// How many of the taps from `start` on lie before `index`.
INLINE int taps_before(const Slide* slide, int start, int index) {
    const uint distance = max(index - start, 0);
    return min((int)(TAPS ? distance : quotient(distance + slide->dilation.value - 1, slide->dilation)), slide->taps);
}

INLINE float counted_taps(const Pool* p, const Slide* slide, int start) {
    return p->counts_border ? taps_before(slide, start, slide->input + slide->after)
                            : taps_before(slide, start, slide->input) - taps_before(slide, start, 0);
}

INLINE uint channel_of(const Pool* p, uint block, uint lane) {
    return ADJACENT ? block * LANES + lane : block + lane * p->channel_blocks.value;
}

#if ALONG_X
// Pools one row of each lane's window.
INLINE values_t pool_row(global const stored_t* src, const Pool* p, index_t image, uint channel, int y, int left) {
    const index_t row = image + channel * (index_t)p->src.channel + y * (index_t)p->src.y;
    float inputs[(LANES - 1) * STRIDE + TAPS];
    UNROLL for (uint i = 0; i < (LANES - 1) * STRIDE + TAPS; ++i) {
        if (i - PAD >= LANES * STRIDE) {
            const int x = clamp(left + (int)i, 0, p->x.input - 1);
            const Floats input = {decode(AS_PACKET((stored_lanes)src[row + x]), p->src_coding)};
            inputs[i] = AVERAGE && x != left + (int)i ? 0 : input.at[0];
        } else if ((i - PAD) % LANES == 0) {
            const Floats some = {
                decode(*(global const packet_t*)(src + (row + left + PAD) + (i - PAD)), p->src_coding)};
            UNROLL for (uint lane = 0; lane < LANES; ++lane) {
                inputs[i + lane] = some.at[lane];
            }
        }
    }
    // Lane by lane: Oclgrind 21.10 takes shuffled lanes for uninitialised ones.
    Floats totals;
    UNROLL for (uint lane = 0; lane < LANES; ++lane) {
        totals.at[lane] = inputs[lane * STRIDE];
        UNROLL for (uint tap = 1; tap < TAPS; ++tap) {
            totals.at[lane] = POOLED(totals.at[lane], inputs[lane * STRIDE + tap]);
        }
    }
    return totals.all;
}
#else
INLINE values_t load_pixel(global const stored_t* src, const Pool* p, index_t image, uint block, int y, int x) {
    const index_t pixel = image + y * (index_t)p->src.y + x * (index_t)p->src.x;
#if !ADJACENT
#define LANE(lane) src[pixel + min(channel_of(p, block, lane), p->channels - 1) * (index_t)p->src.channel]
    return decode(AS_PACKET((stored_lanes)(LANE_LIST(LANE))), p->src_coding);
#elif FOR_CPU
    return decode(AS_PACKET(WIDE(vload)(block, src + pixel)), p->src_coding);
#else
    return decode(*(global const packet_t*)(src + (pixel + block * LANES)), p->src_coding);
#endif
}

INLINE values_t pool_row(global const stored_t* src, const Pool* p, index_t image, uint block, int y, int left) {
    values_t total = 0;
    UNROLL for (int tap = 0; tap < TAPS; ++tap) {
        const int x = clamp(left + tap, 0, p->x.input - 1);
        values_t term = load_pixel(src, p, image, block, y, x);
        term = AVERAGE && x != left + tap ? (values_t)0 : term;
        total = tap == 0 ? term : POOLED(total, term);
    }
    return total;
}
#endif

INLINE index_t dst_pixel(const Pool* p, uint image, int y, int x) {
    return (index_t)p->dst.offset + image * (index_t)p->dst.image + y * (index_t)p->dst.y + x * (index_t)p->dst.x;
}

// Announces those of the work-item's outputs that end a row of dst.
INLINE void will_store_pixels(global stored_t* dst, const Pool* p, uint image, uint block, int first_y, int x) {
#if HAS_PTX && !ALONG_X && !ADJACENT
    const uint place = p->channels_first ? block : x;
    const uint places = p->channels_first ? p->channel_blocks.value : p->x.outputs;
    if (!p->prefetches || (place > 0 && place < places - 1)) {
        return;
    }
    UNROLL for (int row = 0; row < ROWS; ++row) {
        const index_t pixel = dst_pixel(p, image, min(first_y + row, p->y.outputs - 1), x);
        UNROLL for (uint lane = 0; lane < LANES; ++lane) {
            if (!p->channels_first || lane == (place == 0 ? 0 : LANES - 1)) {
                WILL_WRITE(dst + (pixel + min(channel_of(p, block, lane), p->channels - 1) * (index_t)p->dst.channel));
            }
        }
    }
#endif
}

INLINE void store_pixel(values_t total, global stored_t* dst, const Pool* p, uint image, uint block, int y, int x) {
#if AVERAGE && !ALONG_X
    total *= p->scale / (counted_taps(p, &p->y, y * p->y.stride - p->y.before) *
                         counted_taps(p, &p->x, x * p->x.stride - p->x.before));
#elif AVERAGE
#define COLUMNS(lane) counted_taps(p, &p->x, (x + lane) * p->x.stride - p->x.before)
    total *= p->scale / (counted_taps(p, &p->y, y * p->y.stride - p->y.before) * (values_t)(LANE_LIST(COLUMNS)));
#endif
    const Pieces pieces = {encode(total, p->dst_coding)};
    const index_t pixel = dst_pixel(p, image, y, x);
#if ALONG_X
    *(global packet_t*)(dst + (pixel + block * (index_t)p->dst.channel)) = pieces.packet;
#elif !ADJACENT
    UNROLL for (uint lane = 0; lane < LANES; ++lane) {
        if (channel_of(p, block, lane) < p->channels) {
            dst[pixel + channel_of(p, block, lane) * (index_t)p->dst.channel] = pieces.lanes[lane];
        }
    }
#elif FOR_CPU
    WIDE(vstore)(AS_STORED(pieces.packet), block, dst + pixel);
#else
    *(global packet_t*)(dst + (pixel + block * LANES)) = pieces.packet;
#endif
}

kernel void pool2d(global stored_t* restrict dst, global const stored_t* restrict src, Pool p) {
    uint image = get_global_id(0);
    if (image >= p.items) {
        return;
    }
    uint block = p.channels_first ? take_digit(&image, p.channel_blocks) : 0;
    const int x = take_digit(&image, p.columns) * (ALONG_X ? LANES : 1);
    const int first_y = take_digit(&image, p.row_blocks) * ROWS;
    block = p.channels_first ? block : take_digit(&image, p.channel_blocks);
    const index_t origin = (index_t)p.src.offset + image * (index_t)p.src.image;
    const int left = x * p.x.stride - p.x.before;
    const int top = first_y * p.y.stride - p.y.before;

#if TAPS
    // A tap in the border reads the nearest element, which is in the same window and so cannot change a maximum.
    values_t rows[(ROWS - 1) * STRIDE + TAPS];
    UNROLL for (int row = 0; row < (ROWS - 1) * STRIDE + TAPS; ++row) {
        const int y = clamp(top + row, 0, p.y.input - 1);
        rows[row] = pool_row(src, &p, origin, block, y, left);
        rows[row] = AVERAGE && y != top + row ? (values_t)0 : rows[row];
    }
    will_store_pixels(dst, &p, image, block, first_y, x);
    UNROLL for (int row = 0; row < ROWS; ++row) {
        values_t total = rows[row * STRIDE];
        UNROLL for (int tap = 1; tap < TAPS; ++tap) {
            total = POOLED(total, rows[row * STRIDE + tap]);
        }
        if (first_y + row < p.y.outputs) {
            store_pixel(total, dst, &p, image, block, first_y + row, x);
        }
    }
#else
    will_store_pixels(dst, &p, image, block, first_y, x);
    const values_t identity = AVERAGE ? 0.0f : -INFINITY;
    const int first_tap = taps_before(&p.x, left, 0);
    const int end_tap = taps_before(&p.x, left, p.x.input);
    values_t total = identity;
    for (int row = taps_before(&p.y, top, 0), end = taps_before(&p.y, top, p.y.input); row < end; ++row) {
        // Summing each row apart keeps sums of bytes exact.
        values_t row_total = identity;
        for (int tap = first_tap; tap < end_tap; ++tap) {
            const values_t term = load_pixel(src, &p, origin, block, top + row * (int)p.y.dilation.value,
                                             left + tap * (int)p.x.dilation.value);
            row_total = POOLED(row_total, term);
        }
        total = POOLED(total, row_total);
    }
    store_pixel(total, dst, &p, image, block, first_y, x);
#endif
}
