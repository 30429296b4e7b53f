// src's strides arrive in the output's order of axes, which leaves only a copy.
kernel void permute(global const float* src, long src_offset, long4 src_stride,
                    global float* dst, long dst_offset, long4 dst_stride,
                    long4 shape)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    dst[dst_offset + distance_to(at, dst_stride)] = src[src_offset + distance_to(at, src_stride)];
}
