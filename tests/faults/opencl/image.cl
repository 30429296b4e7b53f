// A 1x1 convolution in nhwc that reads each filter as one row of an image over the weights' buffer.
kernel void pointwise(global const float* src, int src_offset, int4 src_step, read_only image2d_t weights,
                      int2 origin, int rows_per_filter, global float* dst, int dst_offset, int4 dst_step,
                      int channels, int height, int width, int filters)
{
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    const int filter = get_global_id(0), x = get_global_id(1) % width, y = get_global_id(1) / width % height;
    const int image = get_global_id(1) / width / height;
    if (filter >= filters)
        return;
    float sum = 0;
    for (int c = 0; c < channels; ++c) {
        const int column = origin.x + c;
        const float4 pixel = read_imagef(weights, exact, (int2)(column / 4, origin.y + filter * rows_per_filter));
        const float lanes[4] = {pixel.x, pixel.y, pixel.z, pixel.w};
        sum += lanes[column % 4] * src[src_offset + image * src_step.s0 + c * src_step.s1 + y * src_step.s2 + x * src_step.s3];
    }
    dst[dst_offset + image * dst_step.s0 + filter * dst_step.s1 + y * dst_step.s2 + x * dst_step.s3] = sum;
}
