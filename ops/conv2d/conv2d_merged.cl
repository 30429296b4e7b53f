// Runs several small groups as one large one, whose weights are zero between the channels and filters of different
// groups. `p` describes the convolution as it was given, and `m` how its groups are merged.

typedef struct {
    long offset;
    Divisor channels, taps_y, filters, chunks;
    uint count;
} Merging;

// Writes the merged weights as [filter][tap y][tap x][channel].
kernel void merge_weights(global const stored_t* restrict weights, global stored_t* restrict workspace, Product p,
                          Merging m) {
    uint filter = get_global_id(0);
    if (filter >= m.count) {
        return;
    }
    const uint merged_channel = take_digit(&filter, m.channels);
    const uint x = take_digit(&filter, p.kernel_w);
    const uint y = take_digit(&filter, m.taps_y);
    const uint channel = merged_channel - filter % m.filters.value / p.columns * p.channels;
    const index_t from = p.b.offset + filter * (index_t)p.b.image + y * (index_t)p.b.y + x * (index_t)p.b.x +
                         channel * (index_t)p.b.channel;
    workspace[m.offset + get_global_id(0)] = channel < p.channels ? weights[from] : 0;
}

// The zero weights turn another group's infinity or NaN into a NaN. So each NaN is summed again, from its own group
// alone. A work-item looks at eight filters of one pixel.
kernel void sum_nans_again(global const stored_t* restrict src, global const stored_t* restrict weights,
                           global const bias_t* restrict bias, global stored_t* dst, Product p, Merging m) {
    uint row = get_global_id(0);
    const uint first = take_digit(&row, m.chunks) * 8;
    if (row >= p.rows) {
        return;
    }
    global stored_t* results = dst + (dst_row(&p, 0, row) + first);
    uint nans = 0;
    UNROLL for (uint i = 0; i < 2; ++i) {
        const float4 four = decode4(load4_if(true, results + 4 * i, p.dst_coding), p.dst_coding);
        const int4 bits = isnan(four) & (int4)(1, 2, 4, 8);
        nans |= (bits.x | bits.y | bits.z | bits.w) << 4 * i;
    }
    for (uint i = 0; nans >> i != 0; ++i) {
        if (nans >> i & 1) {
            const uint filter = first + i;
            const float sum = direct_sum(&p, src, weights, filter / p.columns, row, filter % p.columns, 0, p.depth);
            results[i] = result_of(&p, sum, column_at(&p, bias, 0, 0, filter));
        }
    }
}
