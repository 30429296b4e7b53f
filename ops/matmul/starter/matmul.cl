// The operands' strides arrive as (matrix, row, column, 0), already swapped for one that is transposed.
kernel void matmul(global const float* a, long a_offset, long4 a_stride,
                   global const float* b, long b_offset, long4 b_stride,
                   global const float* bias, long bias_offset, long bias_stride,
                   global float* dst, long dst_offset, long4 dst_stride,
                   long4 shape, long k)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    float sum = HAS_BIAS ? bias[bias_offset + at.s2 * bias_stride] : 0;
    for (long i = 0; i < k; ++i)
        sum += a[a_offset + distance_to((long4)(at.s0, at.s1, i, 0), a_stride)] *
               b[b_offset + distance_to((long4)(at.s0, i, at.s2, 0), b_stride)];
    dst[dst_offset + distance_to(at, dst_stride)] = sum;
}
