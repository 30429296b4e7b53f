// Images are N, C, H, W. Pairs are (height, width).
kernel void pool2d(global const float* src, long src_offset, long4 src_stride, long2 size,
                   global float* dst, long dst_offset, long4 dst_stride, long4 shape,
                   long2 window, long2 stride, long2 dilation, long2 before, long2 after, int counts_border)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    float largest = -INFINITY, sum = 0;
    long divisor = 0;
    for (long i = 0; i < window.s0; ++i) {
        for (long j = 0; j < window.s1; ++j) {
            const long y = at.s2 * stride.s0 - before.s0 + i * dilation.s0;
            const long x = at.s3 * stride.s1 - before.s1 + j * dilation.s1;
            const bool inside = y >= 0 && y < size.s0 && x >= 0 && x < size.s1;
            // Under ceil_mode a window may reach beyond the border, and that part never counts.
            divisor += counts_border ? y < size.s0 + after.s0 && x < size.s1 + after.s1 : inside;
            if (inside) {
                const float value = src[src_offset + distance_to((long4)(at.s0, at.s1, y, x), src_stride)];
                largest = value > largest || isnan(value) ? value : largest;
                sum += value;
            }
        }
    }
    dst[dst_offset + distance_to(at, dst_stride)] = AVERAGE ? sum / divisor : largest;
}
