// Max or average pooling in the conventions of MNN's buffer kernels.
// An NC4HW4 tensor is a dense array of float4, indexed by channel block, image, row and column. Pairs are
// (height, width). The first arguments are the global sizes before they were rounded up to the work-group's.

kernel void pooling(int global_size_dim0, int global_size_dim1, int global_size_dim2, global const float* input,
                    int2 input_shape, int2 output_shape, int2 pad_shape, int2 stride_shape, int2 kernel_shape,
                    int batch, global float* output)
{
    const int column = get_global_id(0), image_and_row = get_global_id(1), channel_block = get_global_id(2);
    if (column >= global_size_dim0 || image_and_row >= global_size_dim1 || channel_block >= global_size_dim2)
        return;
    const int image = image_and_row / output_shape.x, row = image_and_row % output_shape.x;
    const int plane = channel_block * batch + image;

    const int2 corner = (int2)(row, column) * stride_shape - pad_shape;
    const int2 first = max(corner, 0);
    const int2 end = min(corner + kernel_shape, input_shape);
    float4 sum = 0, largest = -INFINITY;
    for (int y = first.x; y < end.x; ++y) {
        for (int x = first.y; x < end.y; ++x) {
            const float4 value = vload4((plane * input_shape.x + y) * input_shape.y + x, input);
            sum += value;
            largest = select(largest, value, value > largest || isnan(value));
        }
    }
#ifdef POOL_AVG
    const float4 result = sum / (float)((end.x - first.x) * (end.y - first.y));
#else
    const float4 result = largest;
#endif
    vstore4(result, (plane * output_shape.x + row) * output_shape.y + column, output);
}
