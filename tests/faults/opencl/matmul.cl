// Packs b into the workspace, with k rounded up to whole tiles, then multiplies through tiles in local memory.
// The last parameters switch faults on.
#define TILE 8

kernel void pack(global float* b, int b_offset, int3 b_step, global float* packed, int n, int k, int tail_unset,
                 int input_cleared)
{
    const int column = get_global_id(0), i = get_global_id(1), matrix = get_global_id(2);
    if (column >= n || (tail_unset && i >= k))
        return;
    global float* element = b + b_offset + matrix * b_step.s0 + i * b_step.s1 + column * b_step.s2;
    packed[(matrix * get_global_size(1) + i) * n + column] = i < k ? *element : 0;
    if (input_cleared && i == k - 1 && k % TILE == TILE - 1)
        *element = 0;
}

kernel void multiply(global const float* a, int a_offset, int3 a_step, global const float* packed,
                     global const float* bias, int bias_offset, int bias_step, global float* dst, int dst_offset,
                     int3 dst_step, int m, int n, int k, int padding_times_zero,
                     int old_output_times_zero, int dropped_term, int inputs_as_tf32)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = get_local_id(0), y = get_local_id(1);
    const int column = get_global_id(0), row = get_global_id(1), matrix = get_global_id(2);
    const int depth = (k + TILE - 1) / TILE * TILE;
    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        const int i = start + x;
        const bool is_read = row < m && i < k + padding_times_zero && !(dropped_term && i == 512);
        const float value = is_read ? a[a_offset + matrix * a_step.s0 + row * a_step.s1 + i * a_step.s2] : 0;
        a_tile[y][x] = inputs_as_tf32 ? as_float((as_uint(value) + 0x1000) & ~0x1fff) : value;
        b_tile[y][x] = column < n ? packed[(matrix * depth + start + y) * n + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < TILE; ++j)
            sum += a_tile[y][j] * b_tile[j][x];
#if !NO_SECOND_BARRIER
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    if (row < m && column < n) {
        global float* result = dst + dst_offset + matrix * dst_step.s0 + row * dst_step.s1 + column * dst_step.s2;
        sum += bias_step >= 0 ? bias[bias_offset + column * bias_step] : 0;
        *result = old_output_times_zero && row >= m / TILE * TILE ? sum + 0 * *result : sum;
    }
}
