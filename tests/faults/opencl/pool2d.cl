// One output to a work-item. Pairs are (height, width). The last parameters switch faults on.
kernel void pool(global const float* src, int src_offset, int4 src_step, int2 size, global float* dst, int dst_offset,
                 int4 dst_step, int4 shape, int2 window, int2 stride, int2 dilation, int2 before, int2 after,
                 int averages, int counts_border, float finite_start, int reach_into_padding, int counts_overhang)
{
    const int id = get_global_id(0);
    const int column = id % shape.s3, row = id / shape.s3 % shape.s2;
    const int channel = id / shape.s3 / shape.s2 % shape.s1, image = id / shape.s3 / shape.s2 / shape.s1;
    if (image >= shape.s0)
        return;
    src += src_offset + image * src_step.s0 + channel * src_step.s1;
    float largest = finite_start < 0 ? finite_start : -INFINITY, sum = 0;
    int divisor = 0;
    for (int i = 0; i < window.s0; ++i)
        for (int j = 0; j < window.s1; ++j) {
            const int2 at = (int2)(row, column) * stride - before + (int2)(i, j) * dilation;
            const bool inside = all(at >= 0) && all(at < size + (int2)(reach_into_padding, 0));
            if (inside) {
                const float value = src[at.s0 * src_step.s2 + at.s1 * src_step.s3];
                largest = value > largest || (isnan(value) && !reach_into_padding) ? value : largest;
                sum += value;
            }
            divisor += counts_border ? counts_overhang || all(at < size + after) : inside;
        }
    dst[dst_offset + image * dst_step.s0 + channel * dst_step.s1 + row * dst_step.s2 + column * dst_step.s3] =
        averages ? sum / divisor : largest;
}
