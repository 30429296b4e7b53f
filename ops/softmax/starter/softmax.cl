// One line to a work-item: `shape` has an extent of 1 on the axis, and the steps are the strides along it.
kernel void softmax(global const float* src, long src_offset, long4 src_stride, long src_step,
                    global float* dst, long dst_offset, long4 dst_stride, long dst_step,
                    long4 shape, long length, int logarithm)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    src += src_offset + distance_to(at, src_stride);
    dst += dst_offset + distance_to(at, dst_stride);
    float largest = -INFINITY, sum = 0;  // With the largest value subtracted, exp cannot overflow.
    for (long i = 0; i < length; ++i)
        largest = fmax(largest, src[i * src_step]);
    for (long i = 0; i < length; ++i)
        sum += exp(src[i * src_step] - largest);
    for (long i = 0; i < length; ++i) {
        const float x = src[i * src_step] - largest;
        dst[i * dst_step] = logarithm ? x - log(sum) : exp(x) / sum;
    }
}
