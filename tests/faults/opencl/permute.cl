// Swaps the last two axes through a tile in local memory. The last parameters switch faults on.
kernel void transpose(global const uint* src, int src_offset, int3 src_step, global uint* dst, int dst_offset,
                      int3 dst_step, int rows, int columns, int tail_into_padding, int store_past_end,
                      int read_past_end, int no_barrier, int offset_twice, int index_16_bits, int quiets_nan,
                      int one_tuning)
{
    local uint tile[TILE][TILE + 1];
    const int x = get_local_id(0), y = get_local_id(1), plane = get_global_id(2);
    const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;

    if (top + y < rows && left + x < (read_past_end ? (columns + 3) / 4 * 4 : columns)) {
        const int index = plane * src_step.s0 + (top + y) * src_step.s1 + (left + x) * src_step.s2;
        const int shift = offset_twice && plane > 0 && src_offset == 1 ? src_offset : 0;
        tile[y][x] = src[src_offset + shift + (index_16_bits ? (ushort)index : index)];
    }
    if (!no_barrier || rows >= TILE)
        barrier(CLK_LOCAL_MEM_FENCE);

    const bool is_last_row = left + y == columns - 1 && plane == get_global_size(2) - 1;
    const int width = tail_into_padding && dst_step.s2 == 1 && dst_step.s1 >= (rows + 3) / 4 * 4 ? (rows + 3) / 4 * 4
                      : store_past_end && is_last_row && rows % 4 == 3 && dst_step.s1 == rows   ? rows + 1
                                                                                                : rows;
    if (left + y < columns && top + x < width) {
        const uint bits = top + x < rows ? tile[one_tuning ? x % 8 : x][y] : 0;
        dst[dst_offset + plane * dst_step.s0 + (left + y) * dst_step.s1 + (top + x) * dst_step.s2] =
            quiets_nan && isnan(as_float(bits)) ? bits | 0x400000 : bits;
    }
}
