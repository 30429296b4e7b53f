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
    const index_t to = s.b_offset + batch * (index_t)s.b_batch + panel * (index_t)s.b_panel + lane;
    stored_t terms[PACK_RUN];
    UNROLL for (uint i = 0; i < PACK_RUN; ++i) {
        uint channel;
        const index_t from = index_in_b(&p, batch, column, first_k + i, &channel);
        terms[i] = stored_zero(p.b_coding);
        if (column < p.columns && channel < p.channels && first_k + i < p.depth) {
            terms[i] = b[from];
        }
    }
    UNROLL for (uint i = 0; i < PACK_RUN; ++i) {
        if (first_k + i < s.padded_depth) {
            workspace[to + (first_k + i) * (index_t)s.b_row] = PACKED(terms[i]);
        }
    }
}

#define PARTS_AT_ONCE 8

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
    for (uint first = 0; first < s.splits.value; first += PARTS_AT_ONCE) {
        value4 parts[PARTS_AT_ONCE];
        UNROLL for (uint i = 0; i < PARTS_AT_ONCE; ++i) {
            const index_t from = partial_row(&p, &s, first + i, batch, row) + first_column;
            parts[i] = first + i < s.splits.value ? *(global const value4*)(workspace + from) : (value4)0;
        }
        UNROLL for (uint i = 0; i < PARTS_AT_ONCE; ++i) {
            sums[0] += parts[i].x;
            sums[1] += parts[i].y;
            sums[2] += parts[i].z;
            sums[3] += parts[i].w;
        }
    }
    const index_t to = dst_row(&p, batch, row);
    Column columns[4];
    UNROLL for (uint i = 0; i < 4; ++i) {
        const uint column = p.is_swapped ? row : min(first_column + i, p.columns - 1);
        columns[i] = column_at(&p, bias, (global const float*)workspace, batch, column);
    }
    if (!GIVES_SUMS & (s.aligned_dst != 0)) {
        *(global stored4*)(dst + (to + first_column)) =
            (stored4)(result_of(&p, sums[0], columns[0]), result_of(&p, sums[1], columns[1]),
                      result_of(&p, sums[2], columns[2]), result_of(&p, sums[3], columns[3]));
        return;
    }
    UNROLL for (uint i = 0; i < 4; ++i) {
        const index_t place = to + (first_column + i) * (index_t)p.dst.channel;
        if (first_column + i < p.columns) {
#if GIVES_SUMS
            ((global int*)dst)[place] = convert_int_sat(sums[i] + columns[i].bias);
#else
            dst[place] = result_of(&p, sums[i], columns[i]);
#endif
        }
    }
}
