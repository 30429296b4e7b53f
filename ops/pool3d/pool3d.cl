// A work-item pools one window.

typedef struct {
    long input, taps, stride, dilation, before, after, src_step, index_step;
} Slide;

// One of the output's axes, with its steps in dst and in the indices.
typedef struct {
    long dst, indices;
    Divisor extent;
} OutputAxis;

typedef struct {
    Slide slides[3];
    // Width, height, depth, channel and image.
    OutputAxis axes[5];
    long src_offset, dst_offset, indices_offset, src_channel, src_image;
    Coding coding;
    uint count, channels_first, averages, counts_border, index_bytes;
} Pooling;

// The positions from `begin` up to `end` are the window's taps on the input.
typedef struct {
    long begin, end, counted;
} Taps;

INLINE long taps_before(const Slide* slide, long start, long limit) {
    const long distance = limit > start ? limit - start : 0;
    const long taps = slide->dilation == 1 ? distance : (distance + slide->dilation - 1) / slide->dilation;
    return taps < slide->taps ? taps : slide->taps;
}

INLINE Taps taps_of(const Slide* slide, uint output, uint counts_border) {
    const long start = output * slide->stride - slide->before;
    const long first = taps_before(slide, start, 0);
    const long end = taps_before(slide, start, slide->input);
    const Taps taps = {start + first * slide->dilation, start + (end - 1) * slide->dilation + 1,
                       counts_border ? taps_before(slide, start, slide->input + slide->after) : end - first};
    return taps;
}

kernel void pool3d(global const stored_t* restrict src, global stored_t* restrict dst, global uint* restrict indices,
                   Pooling p) {
    uint rest = get_global_id(0);
    if (rest >= p.count) {
        return;
    }
    uint at[5];
    at[3] = p.channels_first ? take_digit(&rest, p.axes[3].extent) : 0;
    UNROLL for (uint axis = 0; axis < 3; ++axis) {
        at[axis] = take_digit(&rest, p.axes[axis].extent);
    }
    at[3] = p.channels_first ? at[3] : take_digit(&rest, p.axes[3].extent);
    at[4] = rest;
    const Taps planes = taps_of(&p.slides[0], at[2], p.counts_border);
    const Taps rows = taps_of(&p.slides[1], at[1], p.counts_border);
    const Taps columns = taps_of(&p.slides[2], at[0], p.counts_border);
    src += p.src_offset + at[3] * p.src_channel + at[4] * p.src_image;
    float result = 0;
    long place = -1;
    for (long z = planes.begin; z < planes.end; z += p.slides[0].dilation) {
        for (long y = rows.begin; y < rows.end; y += p.slides[1].dilation) {
            for (long x = columns.begin; x < columns.end; x += p.slides[2].dilation) {
                const float value = decode_one(
                    src[z * p.slides[0].src_step + y * p.slides[1].src_step + x * p.slides[2].src_step], p.coding);
                if (p.averages) {
                    result += value;
                } else if (place < 0 || (!(value <= result) && result == result)) {
                    result = value;
                    place = z * p.slides[0].index_step + y * p.slides[1].index_step + x * p.slides[2].index_step;
                }
            }
        }
    }
    long to = p.dst_offset;
    long index_at = p.indices_offset;
    UNROLL for (uint axis = 0; axis < 5; ++axis) {
        to += at[axis] * p.axes[axis].dst;
        index_at += at[axis] * p.axes[axis].indices;
    }
    dst[to] = encode_one(p.averages ? result / (planes.counted * rows.counted * columns.counted) : result, p.coding);
    place += (at[4] * p.axes[3].extent.value + at[3]) * p.slides[0].input * p.slides[1].input * p.slides[2].input;
    if (p.index_bytes == 8) {
        ((global long*)indices)[index_at] = place;
    } else if (p.index_bytes == 4) {
        indices[index_at] = place;
    }
}
