// How the results of the kernels for tensor cores reach dst. STORE_ITEMS work-items copy a block of STORE_M by STORE_N
// from local memory, in whichever order is contiguous in dst.

// How dst lies: its rows are aligned chunks, or contiguous, or neither.
#define ALIGNED_ROWS 0
#define UNALIGNED_ROWS 1
#define ALONG_COLUMNS 2

#define STORE_CHUNKS (STORE_N / 8)
#define STORE_ROWS_AT_ONCE (STORE_ITEMS / STORE_CHUNKS)

// Chunks are shuffled within their row, so that the same chunk of eight successive rows lies in different banks.
INLINE uint result_slot(uint row, uint chunk) {
    return row * STORE_CHUNKS + (chunk ^ row % 8);
}

// Prefetches the first and last element of each row of a tile in dst. WILL_WRITE in indexing.cl gives the reason.
INLINE void prefetch_row_ends(const Product* p, Share share, uint rows, uint columns, global stored_t* dst, uint item,
                              uint items) {
    const uint column = item % 2 == 0 ? share.first_column : min(share.first_column + columns, p->columns) - 1;
    for (uint row = share.first_row + item / 2; row < min(share.first_row + rows, p->rows); row += items / 2) {
        WILL_WRITE(dst + (dst_row(p, share.batch, row) + column));
    }
}

// Only the first `width` columns of the block hold results.
INLINE void store_block(const Product* p, uint form, Share block, uint width, local const uint4* results,
                        global stored_t* dst, uint item) {
    const uint rows = clamp((int)(p->rows - block.first_row), 0, STORE_M);
    const uint columns = clamp((int)(p->columns - block.first_column), 0, (int)width);
    const uint chunk = item % STORE_CHUNKS;
    if (form == ALIGNED_ROWS) {
        UNROLL for (uint pass = 0; pass < STORE_M / STORE_ROWS_AT_ONCE; ++pass) {
            const uint row = item / STORE_CHUNKS + pass * STORE_ROWS_AT_ONCE;
            const index_t to = dst_row(p, block.batch, block.first_row + row) + chunk * 8 + block.first_column;
            const uint4 whole = results[result_slot(row, chunk)];
            if ((row < rows) & (chunk * 8 < columns)) {
                *(global uint4*)(dst + to) = whole;
            }
        }
    } else if (form == UNALIGNED_ROWS) {
        UNROLL for (uint pass = 0; pass < STORE_M / STORE_ROWS_AT_ONCE; ++pass) {
            const uint row = item / STORE_CHUNKS + pass * STORE_ROWS_AT_ONCE;
            const index_t start = dst_row(p, block.batch, block.first_row + row) + block.first_column;
            const uint length = row < rows ? columns : 0;
            const uint head = min((uint)(-start % 8), length);
            const uint body = (length - head) / 8 * 8;
            const uint4 whole = straddle(results[result_slot(row, chunk)],
                                         results[result_slot(row, (chunk + 1) % STORE_CHUNKS)], 2 * head);
            if (chunk * 8 < body) {
                *(global uint4*)(dst + (start + head + chunk * 8)) = whole;
            }
            // The elements before the first aligned chunk and after the last: up to seven of each.
            UNROLL for (uint first = 0; first < 14; first += STORE_CHUNKS) {
                const uint column = first + chunk + (first + chunk < head ? 0 : body);
                local const uint4* holder = results + result_slot(row, column / 8 % STORE_CHUNKS);
                const stored_t single = ((local const stored_t*)holder)[column % 8];
                if (column < length) {
                    dst[start + column] = single;
                }
            }
        }
    } else {
        const index_t stride = p->dst.channel;
        for (uint slot = item; slot < STORE_M * STORE_CHUNKS; slot += STORE_ITEMS) {
            const uint row = slot % STORE_M;
            const uint first = slot / STORE_M * 8;
            const uint4 whole = results[result_slot(row, first / 8)];
            const uint pairs[4] = {whole.x, whole.y, whole.z, whole.w};
            const index_t to = dst_row(p, block.batch, block.first_row + row) + (block.first_column + first) * stride;
            UNROLL for (uint i = 0; i < 8; ++i) {
                if (row < rows && first + i < columns) {
                    dst[to + i * stride] = pairs[i / 2] >> i % 2 * 16;
                }
            }
        }
    }
}

// Writes a warp's part of a split sum: 16 rows by `columns`, from that row and column of the share on.
INLINE void store_partial_sums(float sums[][4], uint columns, const Product* p, const Schedule* s, Share share,
                               uint warp_row, uint warp_column, global float* workspace) {
    const uint lane = get_local_id(0) % 32;
    const uint first_column = share.first_column + warp_column + lane % 4 * 2;
    UNROLL for (uint i = 0; i < 2; ++i) {
        const uint row = share.first_row + warp_row + 8 * i + lane / 4;
        global float* to = workspace + (partial_row(p, s, share.split, share.batch, row) + first_column);
        UNROLL for (uint j = 0; j < columns / 8; ++j) {
            if (row < p->rows && first_column + 8 * j < s->padded_columns) {
                *(global float2*)(to + 8 * j) = (float2)(sums[j][2 * i], sums[j][2 * i + 1]);
            }
        }
    }
}
