// One output to a work-item. `kept` is src's shape with 1 for each reduced axis, and `folded` with 1 for each other.
kernel void reduce(global const float* src, long src_offset, long4 src_stride,
                   global float* dst, long dst_offset, long4 dst_stride,
                   long4 shape, long4 kept, long4 folded)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    src += src_offset + distance_to(coordinates(position, kept), src_stride);
    const long terms = folded.s0 * folded.s1 * folded.s2 * folded.s3;
    float sum = 0;
    for (long i = 0; i < terms; ++i)
        sum += src[distance_to(coordinates(i, folded), src_stride)];
    dst[dst_offset + distance_to(at, dst_stride)] = MEAN ? sum / terms : sum;
}
