// The product of 16-bit floats on NVIDIA's tensor cores, through inline PTX (sm_80 and later), with sums in f32.
// A work-group computes TILE_M by TILE_N, and each warp WARP_M by WARP_N of that. STAGES slices of TILE_K terms are
// in local memory or on their way there. All data moves in chunks of eight elements.
//
// POINTWISE: the window is one tap with no border, and its channels fill whole slices.
// REALIGN: besides, a's rows start anywhere. In registers, each chunk is cut from two aligned ones.

#define WARPS_N (TILE_N / WARP_N)
#define GROUP (32 * TILE_M / WARP_M * WARPS_N)
#define K_CHUNKS (TILE_K / 8)
#define N_CHUNKS (TILE_N / 8)
#define A_ROWS_AT_ONCE (GROUP / K_CHUNKS)
#define A_PASSES (TILE_M / A_ROWS_AT_ONCE)
#define B_ROWS_AT_ONCE (GROUP / N_CHUNKS)
#define B_PASSES (TILE_K / B_ROWS_AT_ONCE)
#define A_CHUNKS (TILE_M * K_CHUNKS)
#define SLICE (A_CHUNKS + TILE_K * N_CHUNKS)
#define RESULT_CHUNKS (TILE_M * N_CHUNKS)

// Chunks are shuffled within their row, so that the same chunk of eight successive rows lies in different banks.
// A slice of b is shuffled in the same way, by result_slot.
INLINE uint a_slot(uint row, uint chunk) {
    return row * K_CHUNKS + (chunk ^ (K_CHUNKS == 4 ? row / 2 % 4 : row % 8));
}

typedef struct {
    Spot windows[A_PASSES];
    index_t b_index;
#if REALIGN
    uint4 low[A_PASSES], high[A_PASSES];
    bool holds;
    local uint4* held_for;
#endif
} Fetcher;

// Starts the slice at term k on its way, if the share has one.
INLINE void start_slice(Fetcher* f, const Product* p, const Schedule* s, global const stored_t* a,
                        global const stored_t* b, uint k, uint end_k, local uint4* slice, uint item) {
    local uint4* a_chunks = slice + a_slot(item / K_CHUNKS, item % K_CHUNKS);
#if REALIGN
    if (f->holds) {
        UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
            f->held_for[pass * GROUP] = straddle(f->low[pass], f->high[pass], f->windows[pass].index % 8 * 2);
        }
    }
    f->holds = k < end_k;
    f->held_for = a_chunks;
#endif
    if (k < end_k) {
#if !POINTWISE
        uint channel;
        const Spot step = step_to(p, k + item % K_CHUNKS * 8, &channel);
#endif
        UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
            const index_t first = f->windows[pass].index;
#if REALIGN
            f->low[pass] = ((global const uint4*)a)[first / 8 + item % K_CHUNKS + k / 8];
            f->high[pass] = ((global const uint4*)a)[(first + 7) / 8 + item % K_CHUNKS + k / 8];
#elif POINTWISE
            start_copy(ADDRESS_OF(a_chunks + pass * GROUP), a + (first + item % K_CHUNKS * 8 + k), true);
#else
            const bool inside = is_inside(p, f->windows[pass], step);
            start_copy(ADDRESS_OF(a_chunks + pass * GROUP), a + (inside ? first + step.index : 0), inside);
#endif
        }
        UNROLL for (uint pass = 0; pass < B_PASSES; ++pass) {
            const uint rows = pass * B_ROWS_AT_ONCE;
            local uint4* to = slice + result_slot(item / N_CHUNKS + rows % 8, item % N_CHUNKS);
            global const stored_t* from = b + (f->b_index + (k + rows) * (index_t)s->b_row);
            start_copy(ADDRESS_OF(to + (A_CHUNKS + rows / 8 * 8 * N_CHUNKS)), from, true);
        }
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
}

// A warp's operands for 16 terms.
typedef struct {
    uint a[WARP_M / 16][4], b[WARP_N / 16][4];
} Fragments;

INLINE void read_fragments(Fragments* f, uint slice_address, uint step, uint warp_row, uint warp_chunk, uint lane) {
    UNROLL for (uint i = 0; i < WARP_M / 16; ++i) {
        read_matrices(f->a[i],
                      slice_address + 16 * (a_slot(warp_row + lane % 16, 2 * step + lane / 16) + 16 * i * K_CHUNKS));
    }
    UNROLL for (uint j = 0; j < WARP_N / 16; ++j) {
        read_transposed(f->b[j], slice_address + 16 * (A_CHUNKS + 16 * step * N_CHUNKS +
                                              result_slot(lane % 16, warp_chunk + 2 * j + lane / 16)));
    }
}

INLINE void multiply_fragments(float sums[WARP_M / 16][WARP_N / 8][4], const Fragments* f) {
    UNROLL for (uint i = 0; i < WARP_M / 16; ++i) {
        UNROLL for (uint j = 0; j < WARP_N / 8; ++j) {
            multiply(sums[i][j], f->a[i], &f->b[j / 2][j % 2 * 2]);
        }
    }
}

kernel GROUP_OF(GROUP) void product_tensor(global const stored_t* restrict a, global const stored_t* restrict b,
                                           global const bias_t* restrict bias, global stored_t* restrict dst,
                                           global float* restrict workspace, Product p, Schedule s) {
    local uint4 chunks[AT_LEAST(STAGES * SLICE, RESULT_CHUNKS)] WHOLE_BANKS;
    const uint item = get_local_id(0);
    const uint lane = item % 32;
    const uint warp_row = item / 32 / WARPS_N * WARP_M;
    const uint warp_chunk = item / 32 % WARPS_N * (WARP_N / 8);
    const Share share = share_of(&s, get_group_id(0), TILE_M, TILE_N);

    Fetcher fetcher = {0};
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        const uint row = share.first_row + item / K_CHUNKS + pass * A_ROWS_AT_ONCE;
        fetcher.windows[pass] = window_of(&p, share.batch, min(row, p.rows - 1));
    }
    fetcher.b_index = s.b_offset + share.batch * (index_t)s.b_batch + item / N_CHUNKS * (index_t)s.b_row +
                      min(share.first_column + item % N_CHUNKS * 8, s.padded_columns - 8);
    UNROLL for (uint stage = 0; stage < STAGES - 1; ++stage) {
        start_slice(&fetcher, &p, &s, a, b, share.first_k + stage * TILE_K, share.end_k, chunks + stage * SLICE, item);
    }

    const uint form = s.aligned_dst ? ALIGNED_ROWS : p.dst.channel == 1 ? UNALIGNED_ROWS : ALONG_COLUMNS;
    if (form == UNALIGNED_ROWS && s.splits.value == 1) {
        prefetch_row_ends(&p, share, TILE_M, TILE_N, dst, item, GROUP);
    }

    float sums[WARP_M / 16][WARP_N / 8][4] = {{{0}}};
    uint reading = 0;
    uint filling = (STAGES - 1) * SLICE;
    for (uint k = share.first_k; k < share.end_k; k += TILE_K) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint step = 0; step < TILE_K / 16; ++step) {
            Fragments fragments;
            read_fragments(&fragments, ADDRESS_OF(chunks) + 16 * reading, step, warp_row, warp_chunk, lane);
            if (step == 0) {
                start_slice(&fetcher, &p, &s, a, b, k + (STAGES - 1) * TILE_K, share.end_k, chunks + filling, item);
            }
            multiply_fragments(sums, &fragments);
        }
        filling = reading;
        reading = reading == (STAGES - 1) * SLICE ? 0 : reading + SLICE;
    }

    const uint first_column = share.first_column + warp_chunk * 8 + lane % 4 * 2;
    if (s.splits.value > 1) {
        UNROLL for (uint i = 0; i < WARP_M / 16; ++i) {
            store_partial_sums(sums[i], WARP_N, &p, &s, share, warp_row + 16 * i, warp_chunk * 8, workspace);
        }
        return;
    }

    if (p.has_bias || is_clamped(&p)) {
        UNROLL for (uint j = 0; j < WARP_N / 4; ++j) {
            const uint column = min(first_column + j / 2 * 8 + j % 2, p.columns - 1);
            const float added = column_at(&p, bias, workspace, share.batch, column).bias;
            UNROLL for (uint i = 0; i < WARP_M / 8; ++i) {
                float* sum = &sums[i / 2][j / 2][i % 2 * 2 + j % 2];
                *sum = clamped(&p, *sum + added);
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint j = 0; j < WARP_N / 8; ++j) {
        local uint* to = (local uint*)(chunks + result_slot(warp_row + lane / 4, warp_chunk + j)) + lane % 4;
        UNROLL for (uint i = 0; i < WARP_M / 8; ++i) {
            to[8 * i * N_CHUNKS * 4] = encode_pair(sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_block(&p, form, share, TILE_N, chunks, dst, item);
}
