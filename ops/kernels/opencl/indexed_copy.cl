// Copies words from computed places. ops/kernels/indexed_copy.h says what the fields mean.

enum { NO_EDGE, FILL, CLAMP, WRAP, REFLECT };

typedef struct {
    long dst, src, indices, mask;
} Spot;

typedef struct {
    Spot step;
    long start;
    Divisor extent, period;
    uint length, edge;
} Axis;

typedef struct {
    Axis axes[MOST_AXES + 1];
    Lookup lookups[MOST_AXES];
    Spot first;
    long mask_length, fill_offset;
    ulong fill;
    // A row has `slots` work-items. On a CPU each takes `run` neighbours, and elsewhere every `spacing`-th word.
    Divisor slots;
    uint rank, lookup_count, index_bytes, items, run, spacing;
} Copy;

// Moves to an output of one axis. Sets `is_filled` if that reads nothing.
INLINE Spot advanced(Spot spot, const Axis* axis, uint output, bool* is_filled) {
    long position = output;
    if (axis->edge == WRAP || axis->edge == REFLECT) {
        uint periods = output + (uint)axis->start;
        const uint phase = take_digit(&periods, axis->period);
        position = phase < axis->length ? phase : axis->period.value - phase;
    } else if (axis->edge != NO_EDGE) {
        position += axis->start;
        *is_filled |= axis->edge == FILL && (ulong)position >= axis->length;
        position = position < 0 ? 0 : position < axis->length ? position : (long)axis->length - 1;
    }
    const Spot moved = {spot.dst + output * axis->step.dst, spot.src + position * axis->step.src,
                        spot.indices + output * axis->step.indices, spot.mask + output * axis->step.mask};
    return moved;
}

kernel void indexed_copy(global word_t* restrict dst, global const word_t* restrict src,
                         global const uint* restrict second, Copy c) {
    uint position = get_global_id(0);
    if (position >= c.items) {
        return;
    }
    const uint slot = take_digit(&position, c.slots);
    Spot row = c.first;
    bool row_is_filled = false;
    UNROLL for (uint k = 1; k <= MOST_AXES; ++k) {
        if (k < c.rank) {
            row = advanced(row, &c.axes[k], take_digit(&position, c.axes[k].extent), &row_is_filled);
        }
    }
    const Axis inner = c.axes[0];
    const bool has_one_index = inner.step.indices == 0;
    if (has_one_index) {
        row.src += looked_up(c.lookups, c.lookup_count, second, c.index_bytes, row.indices);
    }
    const uint begin = slot * c.run;
    const uint end = FOR_CPU && begin + c.run < inner.extent.value ? begin + c.run : inner.extent.value;
    const uint spacing = FOR_CPU ? 1 : c.spacing;
    if (has_one_index && inner.edge == NO_EDGE && inner.step.mask == 0 && inner.step.dst == 1 && inner.step.src == 1 &&
        !row_is_filled && (ulong)row.mask < (ulong)c.mask_length) {
        for (long output = begin; output < end; output += spacing) {
            dst[row.dst + output] = src[row.src + output];
        }
        return;
    }
    const word_t fill = c.fill_offset >= 0 ? ((global const word_t*)second)[c.fill_offset] : (word_t)c.fill;
    for (uint output = begin; output < end; output += spacing) {
        bool is_filled = row_is_filled;
        Spot spot = advanced(row, &inner, output, &is_filled);
        if (!has_one_index) {
            spot.src += looked_up(c.lookups, c.lookup_count, second, c.index_bytes, spot.indices);
        }
        dst[spot.dst] = is_filled || (ulong)spot.mask >= (ulong)c.mask_length ? fill : src[spot.src];
    }
}
