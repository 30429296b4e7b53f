// Convolution that reads its weights through a 2-D image over their buffer, and so through the texture cache. Each
// tap of each filter is one row of the image. A work-item computes PIXELS pixels of four filters.

#define PIXELS 4

// Where the weights lie in the image. A row's channels start at element `first_element`, which may be in mid-pixel.
typedef struct {
    Divisor filter_blocks, pixel_blocks;
    uint first_row, first_element, filter_rows, y_rows, count;
} Placement;

constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

// Four channels from `channel` on, and zero for those that do not exist.
INLINE float4 load_channels(const Product* p, global const stored_t* src, index_t index, uint channel, int4 real) {
    const index_t stride = p->a.channel;
    index += (int)channel * stride;
    if (stride == 1 && all(real)) {
        return decode4(vload4(0, src + index), p->a_coding);
    }
    return decode4((stored4)(real.x ? src[index] : 0, real.y ? src[index + stride] : 0,
                             real.z ? src[index + 2 * stride] : 0, real.w ? src[index + 3 * stride] : 0),
                   p->a_coding);
}

kernel void conv2d_image(global const stored_t* restrict src, read_only image2d_t weights,
                         global const bias_t* restrict bias, global stored_t* restrict dst, Product p, Placement at) {
    uint group = get_global_id(0);
    if (group >= at.count) {
        return;
    }
    const uint first_filter = take_digit(&group, at.filter_blocks) * 4;
    const uint first_pixel = take_digit(&group, at.pixel_blocks) * PIXELS;
    Spot windows[PIXELS];
    float4 sums[PIXELS];
    UNROLL for (uint i = 0; i < PIXELS; ++i) {
        windows[i] = window_of(&p, group, min(first_pixel + i, p.rows - 1));
        sums[i] = 0;
    }
    const uint4 filters = min(first_filter + (uint4)(0, 1, 2, 3), p.columns - 1);
    const uint4 filter_rows = at.first_row + (group * p.columns + filters) * at.filter_rows;

    for (uint tap = 0; tap < p.kernel_h * p.kernel_w.value; ++tap) {
        uint unused, tap_y = tap;
        const Spot step = step_to(&p, tap * p.channels, &unused);
        const uint tap_x = take_digit(&tap_y, p.kernel_w);
        const int4 rows = as_int4(filter_rows + tap_y * at.y_rows + tap_x);
        for (int x = at.first_element / 4; 4 * x < at.first_element + p.channels; ++x) {
            // The first and last pixels may hold padding, which must not reach a sum even multiplied by zero.
            const uint channel = 4 * x - at.first_element;
            const int4 real = channel + (uint4)(0, 1, 2, 3) < p.channels;
            const float4 w0 = select((float4)0, read_imagef(weights, exact, (int2)(x, rows.x)), real);
            const float4 w1 = select((float4)0, read_imagef(weights, exact, (int2)(x, rows.y)), real);
            const float4 w2 = select((float4)0, read_imagef(weights, exact, (int2)(x, rows.z)), real);
            const float4 w3 = select((float4)0, read_imagef(weights, exact, (int2)(x, rows.w)), real);
            UNROLL for (uint i = 0; i < PIXELS; ++i) {
                if (is_inside(&p, windows[i], step)) {
                    const float4 in = load_channels(&p, src, windows[i].index + step.index, channel, real);
                    sums[i] += in.x * (float4)(w0.x, w1.x, w2.x, w3.x);
                    sums[i] += in.y * (float4)(w0.y, w1.y, w2.y, w3.y);
                    sums[i] += in.z * (float4)(w0.z, w1.z, w2.z, w3.z);
                    sums[i] += in.w * (float4)(w0.w, w1.w, w2.w, w3.w);
                }
            }
        }
    }

    const Column columns[4] = {column_at(&p, bias, 0, group, filters.x), column_at(&p, bias, 0, group, filters.y),
                               column_at(&p, bias, 0, group, filters.z), column_at(&p, bias, 0, group, filters.w)};
    UNROLL for (uint i = 0; i < PIXELS; ++i) {
        const stored4 results = results_of(&p, sums[i], columns);
        const stored_t lanes[4] = {results.x, results.y, results.z, results.w};
        const index_t to = dst_row(&p, group, first_pixel + i);
        UNROLL for (uint lane = 0; lane < 4; ++lane) {
            if (first_pixel + i < p.rows && first_filter + lane < p.columns) {
                dst[to + (first_filter + lane) * (index_t)p.dst.channel] = lanes[lane];
            }
        }
    }
}
