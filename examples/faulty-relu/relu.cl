// This kernel has a bug on purpose. docs/guides/test-an-opencl-kernel.md finds and fixes it.
#define RELU(v) ((v) < 0.0f ? 0.0f : (v))

kernel void relu(global const float* src, int src_offset, int src_row,
                 global float* dst, int dst_offset, int dst_row, int width)
{
    const int x = 4 * get_global_id(0), y = get_global_id(1);
    src += src_offset + y * src_row;
    dst += dst_offset + y * dst_row;
    if (x + 4 <= dst_row)
        vstore4(RELU(vload4(0, src + x)), 0, dst + x);
    else
        for (int i = x; i < width; ++i)
            dst[i] = RELU(src[i]);
}
