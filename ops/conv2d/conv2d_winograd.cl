// Winograd's F(2x2, 3x3), after Lavin and Gray: 16 products take the place of 36 for each tile of 2x2 outputs. These
// kernels move the operands into and out of the 16 matrix products. Larger tiles would save more, but this one's
// constants are powers of two, so sums of small integers stay exact and a dropped term still shows.

// 16 matrices in the workspace, each `rows` by `width`. Where a tensor's pixels are neighbours, so are the rows of its
// matrices, and the transforms read and write neighbouring memory.
typedef struct {
    long offset;
    Divisor width, rows, tiles_x, tiles_y;
    uint images, rows_adjoin, count;
} Matrices;

// Gives the work-item's column, and puts its row into `row`.
INLINE uint column_of(const Matrices* m, uint* row) {
    uint outer = get_global_id(0);
    const uint inner = take_digit(&outer, m->rows_adjoin ? m->rows : m->width);
    *row = m->rows_adjoin ? inner : outer;
    return m->rows_adjoin ? outer : inner;
}

// Each work-item has one element in each matrix.
INLINE index_t element_index(const Matrices* m, uint matrix) {
    return m->offset + matrix * (index_t)m->count + get_global_id(0);
}

INLINE void store_tile(global float* workspace, const Matrices* m, const float4 lines[4]) {
    UNROLL for (uint y = 0; y < 4; ++y) {
        workspace[element_index(m, 4 * y)] = lines[y].x;
        workspace[element_index(m, 4 * y + 1)] = lines[y].y;
        workspace[element_index(m, 4 * y + 2)] = lines[y].z;
        workspace[element_index(m, 4 * y + 3)] = lines[y].w;
    }
}

// Rows are input channels, and columns are filters.
kernel void winograd_weights(global const float* restrict weights, global float* restrict workspace, Product p,
                             Matrices m) {
    uint channel = get_global_id(0);
    if (channel >= m.count) {
        return;
    }
    const uint filter = take_digit(&channel, m.width);
    const index_t from = p.b.offset + filter * (index_t)p.b.image + channel * (index_t)p.b.channel;
    float4 lines[3];
    UNROLL for (uint y = 0; y < 3; ++y) {
        float taps[3];
        UNROLL for (uint x = 0; x < 3; ++x) {
            const bool real = filter < p.columns && channel < p.channels;
            taps[x] = real ? weights[from + y * (index_t)p.b.y + x * (index_t)p.b.x] : 0;
        }
        lines[y] =
            (float4)(taps[0], 0.5f * (taps[0] + taps[1] + taps[2]), 0.5f * (taps[0] - taps[1] + taps[2]), taps[2]);
    }
    const float4 spread[4] = {lines[0], 0.5f * (lines[0] + lines[1] + lines[2]),
                              0.5f * (lines[0] - lines[1] + lines[2]), lines[2]};
    store_tile(workspace, &m, spread);
}

// Rows are tiles, and columns are input channels.
kernel void winograd_inputs(global const float* restrict src, global float* restrict workspace, Product p, Matrices m) {
    if (get_global_id(0) >= m.count) {
        return;
    }
    uint image;
    const uint channel = column_of(&m, &image);
    const uint left = 2 * take_digit(&image, m.tiles_x) - p.pad_left;
    const uint top = 2 * take_digit(&image, m.tiles_y) - p.pad_top;
    const index_t plane = p.a.offset + image * (index_t)p.a.image + channel * (index_t)p.a.channel;
    const bool exists = (channel < p.channels) & (image < m.images);
    float4 lines[4];
    UNROLL for (uint y = 0; y < 4; ++y) {
        float in[4];
        UNROLL for (uint x = 0; x < 4; ++x) {
            const bool inside = exists & (top + y < p.in_h) & (left + x < p.in_w);
            in[x] = inside ? src[plane + (top + y) * (index_t)p.a.y + (left + x) * (index_t)p.a.x] : 0;
        }
        lines[y] = (float4)(in[0] - in[2], in[1] + in[2], in[2] - in[1], in[1] - in[3]);
    }
    const float4 spread[4] = {lines[0] - lines[2], lines[1] + lines[2], lines[2] - lines[1], lines[1] - lines[3]};
    store_tile(workspace, &m, spread);
}

// Rows are tiles, and columns are filters.
kernel void winograd_outputs(global const float* restrict src, global const float* restrict weights,
                             global const float* restrict bias, global float* restrict dst,
                             global const float* restrict workspace, Product p, Matrices m) {
    uint image;
    const uint filter = column_of(&m, &image);
    const uint left = 2 * take_digit(&image, m.tiles_x);
    const uint top = 2 * take_digit(&image, m.tiles_y);
    if (get_global_id(0) >= m.count || filter >= p.columns || image >= m.images) {
        return;
    }
    float2 lines[4];
    UNROLL for (uint y = 0; y < 4; ++y) {
        float in[4];
        UNROLL for (uint x = 0; x < 4; ++x) {
            in[x] = workspace[element_index(&m, 4 * y + x)];
        }
        lines[y] = (float2)(in[0] + in[1] + in[2], in[1] - in[2] - in[3]);
    }
    const float2 sums[2] = {lines[0] + lines[1] + lines[2], lines[1] - lines[2] - lines[3]};
    const Column column = column_at(&p, bias, workspace, 0, filter);
    const index_t plane = p.dst.offset + image * (index_t)p.dst.image + filter * (index_t)p.dst.channel;
    UNROLL for (uint y = 0; y < 2; ++y) {
        UNROLL for (uint x = 0; x < 2; ++x) {
            if (top + y < p.out_h.value && left + x < p.out_w.value) {
                dst[plane + (top + y) * (index_t)p.dst.y + (left + x) * (index_t)p.dst.x] =
                    result_of(&p, x == 0 ? sums[y].x : sums[y].y, column);
            }
        }
    }
    // The transforms subtract, so they turn one infinity into a whole tile of NaNs. Such outputs are summed again.
    const float2 both = sums[0] + sums[1];
#pragma unroll 1
    for (uint pixel = isfinite(both.x + both.y) ? 4 : 0; pixel < 4; ++pixel) {
        const uint y = top + pixel / 2;
        const uint x = left + pixel % 2;
        if (y < p.out_h.value && x < p.out_w.value) {
            const uint row = (image * p.out_h.value + y) * p.out_w.value + x;
            dst[plane + y * (index_t)p.dst.y + x * (index_t)p.dst.x] =
                result_of(&p, direct_sum(&p, src, weights, 0, row, filter, 0, p.depth), column);
        }
    }
}
