// A quantized convolution, one output to a work-item. The last parameters switch faults on.
int index_of(int4 at, int4 step) { return at.s0 * step.s0 + at.s1 * step.s1 + at.s2 * step.s2 + at.s3 * step.s3; }

kernel void convolve(global const uchar* src, int src_offset, int4 src_step, int4 src_shape,
                     global const uchar* weights, int weights_offset, int4 weights_step, int4 filter,
                     global uchar* dst, int dst_offset, int4 dst_step, int4 dst_shape,
                     int2 stride, int2 dilation, int2 border, int group, int3 zero, float scale,
                     int border_is_zero, int wide_border, int channel_tail, int short_sum, int floors)
{
    const int id = get_global_id(0);
    const int4 at = (int4)(id / dst_shape.s3 / dst_shape.s2 / dst_shape.s1,
                           id / dst_shape.s3 / dst_shape.s2 % dst_shape.s1, id / dst_shape.s3 % dst_shape.s2,
                           id % dst_shape.s3);
    if (at.s0 >= dst_shape.s0)
        return;
    const int first_channel = at.s1 / (dst_shape.s1 / group) * filter.s1;
    const int channels = channel_tail && filter.s1 % 16 == 15 ? filter.s1 - 1 : filter.s1;
    const int top = at.s2 * stride.s0 - border.s0;
    long sum = 0;
    for (int i = 0; i < filter.s2; ++i)
        for (int j = 0; j < filter.s3; ++j) {
            const int y = (wide_border ? min(top, src_shape.s2 - 1) : top) + i * dilation.s0;
            const int x = at.s3 * stride.s1 - border.s1 + j * dilation.s1;
            const bool inside = y >= 0 && y < src_shape.s2 && x >= 0 && x < src_shape.s3;
            for (int c = 0; c < channels; ++c) {
                const int value = inside ? src[src_offset + index_of((int4)(at.s0, first_channel + c, y, x), src_step)]
                                  : border_is_zero && x < 0 ? 0
                                                            : zero.s0;
                sum += (value - zero.s0) *
                       (weights[weights_offset + index_of((int4)(at.s1, c, i, j), weights_step)] - zero.s1);
            }
        }
    const float steps = (short_sum ? clamp(sum, -(1L << 19), 1L << 19) : sum) * scale;
    dst[dst_offset + index_of(at, dst_step)] = convert_uchar_sat((floors ? floor(steps) : rint(steps)) + zero.s2);
}
