// Multiplies through tiles in shared memory. The last parameters switch faults on. No fault strays by more than one
// element, so each stays within the guard bands.
constexpr int tile = 8;

// What a tensor core makes of an f32 operand.
__device__ float as_tf32(float value) {
    return __uint_as_float(__float_as_uint(value) & ~0x1fff);
}

__global__ void multiply(float* a, int3 a_step, const float* b, int3 b_step, const float* bias, int bias_step, float* dst,
                         int3 dst_step, int m, int n, int k, bool padding_times_zero, bool old_output_times_zero,
                         bool dropped_term, bool input_cleared, bool truncates, bool no_second_barrier) {
    __shared__ float a_tile[tile][tile], b_tile[tile][tile];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.x * tile + y, column = blockIdx.y * tile + x, matrix = blockIdx.z;
    a += matrix * a_step.x + (row < m ? row * a_step.y : 0);
    float sum = 0;
    for (int start = 0; start < k; start += tile) {
        const bool is_read = row < m && start + x < k + padding_times_zero && !(dropped_term && start + x == 512);
        const float left = is_read ? a[(start + x) * a_step.z] : 0;
        const float right = column < n && start + y < k ? b[matrix * b_step.x + (start + y) * b_step.y + column * b_step.z] : 0;
        a_tile[y][x] = truncates ? as_tf32(left) : left;
        b_tile[y][x] = truncates ? as_tf32(right) : right;
        __syncthreads();
        for (int j = 0; j < tile; ++j)
            sum += a_tile[y][j] * b_tile[j][x];
        if (!no_second_barrier)
            __syncthreads();
    }
    if (row < m && column < n) {
        float* result = dst + matrix * dst_step.x + row * dst_step.y + column * dst_step.z;
        sum += bias != nullptr ? bias[column * bias_step] : 0;
        *result = old_output_times_zero && row >= m / tile * tile ? sum + 0 * *result : sum;
        if (input_cleared && column == 0)
            a[0] = 0;
    }
}
