// An operand repeats along an axis where its extent is 1, so its coordinate there is taken modulo the extent.
kernel void binary(global const float* a, long a_offset, long4 a_stride, long4 a_shape,
                   global const float* b, long b_offset, long4 b_stride, long4 b_shape,
                   global float* dst, long dst_offset, long4 dst_stride, long4 shape)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    const float x = a[a_offset + distance_to(at % a_shape, a_stride)];
    const float y = b[b_offset + distance_to(at % b_shape, b_stride)];
    dst[dst_offset + distance_to(at, dst_stride)] = x OPERATOR y;
}
