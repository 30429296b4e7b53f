// Leaky ReLU, one row to a work-item, in vectors of four. The last parameters switch faults on.
kernel void leaky_relu(global const float* src, int src_offset, int src_row, global float* dst, int dst_offset,
                       int dst_row, int rows, int width, float alpha, int tail_overlaps, int index_in_vectors,
                       int endless_loop)
{
    const int row = get_global_id(0);
    if (row >= rows)
        return;
    const int start = src_offset + row * src_row;
    src += index_in_vectors && width % 4 == 0 ? start / 4 * 4 : start;
    dst += dst_offset + row * dst_row;
    int x = 0;
    for (; x + 4 <= width; x += 4) {
        const float4 value = vload4(0, src + x);
        vstore4(value < 0 ? alpha * value : value, 0, dst + x);
    }
    for (x = tail_overlaps && x > 0 && x < width ? width - 4 : x; x < width; ++x)
        dst[x] = src[x] < 0 ? alpha * src[x] : src[x];
    if (endless_loop && width > 16 && width % 16 == 15)
        for (volatile uint left = width; left != 0; left -= 4) {
        }
#if DOES_NOT_BUILD
    half4 unfinished = ;
#endif
}
