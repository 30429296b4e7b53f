kernel void activation(global const float* src, long src_offset, long4 src_stride,
                       global float* dst, long dst_offset, long4 dst_stride,
                       long4 shape, float slope)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    const float x = src[src_offset + distance_to(at, src_stride)];
    dst[dst_offset + distance_to(at, dst_stride)] = x < 0 ? slope * x : x;
}
