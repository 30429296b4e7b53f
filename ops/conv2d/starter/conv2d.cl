// Images are N, C, H, W and weights O, I, H, W. Pairs are (height, width).
kernel void conv2d(global const float* src, long src_offset, long4 src_stride, long4 src_shape,
                   global const float* weights, long weights_offset, long4 weights_stride, long4 weights_shape,
                   global const float* bias, long bias_offset, long bias_stride,
                   global float* dst, long dst_offset, long4 dst_stride, long4 shape,
                   long2 stride, long2 dilation, long2 border, long group)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    const long first_channel = at.s1 / (shape.s1 / group) * weights_shape.s1;
    float sum = HAS_BIAS ? bias[bias_offset + at.s1 * bias_stride] : 0;
    for (long i = 0; i < weights_shape.s2; ++i) {
        for (long j = 0; j < weights_shape.s3; ++j) {
            const long y = at.s2 * stride.s0 - border.s0 + i * dilation.s0;
            const long x = at.s3 * stride.s1 - border.s1 + j * dilation.s1;
            if (y < 0 || y >= src_shape.s2 || x < 0 || x >= src_shape.s3)
                continue;  // The border is zeros, but it is not in memory.
            for (long c = 0; c < weights_shape.s1; ++c)
                sum += src[src_offset + distance_to((long4)(at.s0, first_channel + c, y, x), src_stride)] *
                       weights[weights_offset + distance_to((long4)(at.s1, c, i, j), weights_stride)];
        }
    }
    dst[dst_offset + distance_to(at, dst_stride)] = sum;
}
