// The launches before and after a product's main kernel.

#define SCALES_PER_LAUNCH 128

typedef struct {
    float values[SCALES_PER_LAUNCH];
} Scales;

kernel void store_scales(global float* workspace, Scales scales, uint first, uint count) {
    if (get_global_id(0) < count) {
        workspace[first + get_global_id(0)] = scales.values[get_global_id(0)];
    }
}

#ifdef PACK_STORED
typedef stored_t packed_t;
#define PACKED(stored) (stored)
#else
typedef value_t packed_t;
#define PACKED(stored) decode(stored, p.b_coding)
#endif

#define PACK_RUN 8

// Copies b into panels, with zeros wherever a size was rounded up. A work-item takes PACK_RUN terms of one column.
kernel void pack_b(global const stored_t* restrict b, global packed_t* restrict workspace, Product p, Schedule s,
                   Divisor padded_columns, Divisor runs) {
    uint batch = get_global_id(0);
    const uint column = take_digit(&batch, padded_columns);
    const uint first_k = take_digit(&batch, runs) * PACK_RUN;
    if (batch >= p.batches) {
        return;
    }
    uint panel = column;
    const uint lane = take_digit(&panel, s.width);
    const index_t from = p.b.offset + batch * (index_t)p.b.batch + column * (index_t)p.b.image;
    const index_t to = s.b_offset + batch * (index_t)s.b_batch + panel * (index_t)s.b_panel + lane;
    stored_t terms[PACK_RUN];
    UNROLL for (uint i = 0; i < PACK_RUN; ++i) {
        uint y = first_k + i;
        const uint channel = take_digit(&y, p.padded_channels);
        const uint x = take_digit(&y, p.kernel_w);
        terms[i] = stored_zero(p.b_coding);
        if (column < p.columns && channel < p.channels && y < p.kernel_h) {
            terms[i] = b[from + y * (index_t)p.b.y + x * (index_t)p.b.x + channel * (index_t)p.b.channel];
        }
    }
    UNROLL for (uint i = 0; i < PACK_RUN; ++i) {
        if (first_k + i < s.padded_depth) {
            workspace[to + (first_k + i) * (index_t)s.b_row] = PACKED(terms[i]);
        }
    }
}

// Adds up the parts of a split sum, always in the same order. A work-item takes four columns.
kernel void finish_sums(global const bias_t* restrict bias, global stored_t* restrict dst,
                        global const value_t* restrict workspace, Product p, Schedule s, Divisor quads, Divisor rows) {
    uint batch = get_global_id(0);
    const uint first_column = take_digit(&batch, quads) * 4;
    const uint row = take_digit(&batch, rows);
    if (batch >= p.batches) {
        return;
    }
    total_t sums[4] = {0, 0, 0, 0};
    for (uint split = 0; split < s.splits.value; ++split) {
        const index_t from = partial_row(&p, &s, split, batch, row) + first_column;
        const value4 part = *(global const value4*)(workspace + from);
        sums[0] += part.x;
        sums[1] += part.y;
        sums[2] += part.z;
        sums[3] += part.w;
    }
#if GIVES_SUMS
    for (uint column = first_column; column < min(first_column + 4, p.columns); ++column) {
        const total_t total = sums[column - first_column] + column_at(&p, bias, 0, batch, column).bias;
        ((global int*)dst)[dst_row(&p, batch, row) + column * (index_t)p.dst.channel] = convert_int_sat(total);
    }
#else
    store_totals(&p, &s, sums, bias, dst, (global const float*)workspace, batch, row, first_column);
#endif
}
