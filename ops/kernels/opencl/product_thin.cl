// The product for one row or a few, as in a classifier's last layer: each element of b is used once, so nothing is
// staged. A work-group takes TILE_N columns of one row, and its work-items share out the terms of the sum.

#define QUADS (TILE_N / 4)

kernel GROUP_OF(GROUP) void product_thin(global const stored_t* restrict a, global const stored_t* restrict b,
                                         global const bias_t* restrict bias, global stored_t* restrict dst,
                                         global value_t* restrict workspace, Product p, Schedule s) {
    local value4 parts[GROUP] WHOLE_BANKS;
    const uint item = get_local_id(0);
    const Share share = share_of(&s, get_group_id(0), 1, TILE_N);
    const uint column = share.first_column + item % QUADS * 4;
    const Spot window = window_of(&p, share.batch, share.first_row);
    const index_t b_index = s.b_offset + share.batch * (index_t)s.b_batch + min(column, s.padded_columns - 4);

    value4 sums = 0;
    for (uint first_k = share.first_k + item / QUADS; first_k < share.end_k; first_k += 8 * GROUP / QUADS) {
        stored_t terms[8];
        stored4 factors[8];
        UNROLL for (uint i = 0; i < 8; ++i) {
            const uint k = first_k + i * (GROUP / QUADS);
            uint channel;
            const Spot step = step_to(&p, k, &channel);
            const bool inside = (k < share.end_k) & is_inside(&p, window, step);
            terms[i] = inside ? a[window.index + step.index] : stored_zero(p.a_coding);
            factors[i] = load4_if(inside, b + (b_index + k * (index_t)s.b_row), p.b_coding);
        }
        UNROLL for (uint i = 0; i < 8; ++i) {
            sums += decode(terms[i], p.a_coding) * decode4(factors[i], p.b_coding);
        }
    }
    for (uint active = GROUP / 2; active >= QUADS; active /= 2) {
        if (item >= active && item < 2 * active) {
            parts[item] = sums;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < active) {
            sums += parts[item + active];
        }
    }

    if (item >= QUADS || column >= p.columns) {
        return;
    }
    if (HAS_LAST_STAGE(s)) {
        const index_t to = partial_row(&p, &s, share.split, share.batch, share.first_row);
        *(global value4*)(workspace + (to + column)) = sums;
    } else {
        const total_t totals[4] = {sums.x, sums.y, sums.z, sums.w};
        store_totals(&p, &s, totals, bias, dst, (global const float*)workspace, share.batch, share.first_row, column);
    }
}
