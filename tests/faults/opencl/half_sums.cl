// A product of f16 matrices that sums with f16's 11 bits, as its manifest declares. One output to a work-item.
// It adds the first `terms` terms, which a fault makes fewer than k.
float to_11_bits(float x) { return isfinite(x) ? as_float((as_uint(x) + 0x1000) & ~0x1fffu) : x; }

kernel void multiply(global const half* a, long a_offset, long3 a_step, global const half* b, long b_offset,
                     long3 b_step, global half* dst, long dst_offset, long3 dst_step, long batch, long m, long n,
                     long terms)
{
    const long id = get_global_id(0), column = id % n, row = id / n % m, matrix = id / n / m;
    if (matrix >= batch)
        return;
    float sum = 0;
    for (long i = 0; i < terms; ++i)
        sum = to_11_bits(sum + vload_half(a_offset + matrix * a_step.s0 + row * a_step.s1 + i * a_step.s2, a) *
                                   vload_half(b_offset + matrix * b_step.s0 + i * b_step.s1 + column * b_step.s2, b));
    vstore_half(sum, dst_offset + matrix * dst_step.s0 + row * dst_step.s1 + column * dst_step.s2, dst);
}
