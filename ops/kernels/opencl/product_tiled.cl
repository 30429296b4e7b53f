// The product for GPUs. A work-group computes TILE_M rows by TILE_N columns, and each work-item ITEM_M by ITEM_N of
// them in registers. While one slice of TILE_K terms is multiplied out of local memory, the next is on its way there.
//
// A_ALIGNED: four channels of a are one aligned vector. POINTWISE: besides, the window is one tap with no border.

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)
#define GROUP (ITEMS_M * ITEMS_N)
#define QUADS_M (ITEM_M / 4)
#define QUADS_N (ITEM_N / 4)

// A work-item fetches the same four terms of A_PASSES rows, and the same four columns of B_PASSES terms.
#define A_ROWS_AT_ONCE (GROUP / (TILE_K / 4))
#define A_PASSES (TILE_M / A_ROWS_AT_ONCE)
#define B_ROWS_AT_ONCE (GROUP / (TILE_N / 4))
#define B_PASSES (TILE_K / B_ROWS_AT_ONCE)

// In vectors. The spare one puts terms four apart into different banks.
#define A_PITCH (TILE_M / 4 + 1)
#define B_PITCH (TILE_N / 4)
#define SLICE (TILE_K * (A_PITCH + B_PITCH))

typedef struct {
    Spot windows[A_PASSES];
    uint a_term, a_slot, b_slot;
    index_t b_index;
    stored4 a[A_PASSES];
    value4 b[B_PASSES];
} Fetcher;

INLINE void start_fetcher(Fetcher* f, const Product* p, const Schedule* s, Share share, uint item) {
    // Neighbouring work-items read neighbouring memory, whether that is further channels or further rows.
    const bool along_channels = A_ALIGNED || p->a.channel == 1;
    const uint row = (along_channels ? item / 2 : item) % A_ROWS_AT_ONCE;
    f->a_term = 4 * (along_channels ? item % 2 + item / (2 * A_ROWS_AT_ONCE) * 2 : item / A_ROWS_AT_ONCE);
    f->a_slot = f->a_term * A_PITCH * 4 + row;
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        f->windows[pass] = window_of(p, share.batch, min(share.first_row + row + pass * A_ROWS_AT_ONCE, p->rows - 1));
    }
    f->b_slot = TILE_K * A_PITCH + item;
    f->b_index = s->b_offset + share.batch * (index_t)s->b_batch + item / B_PITCH * (index_t)s->b_row +
                 min(share.first_column + item % B_PITCH * 4, s->padded_columns - 4);
}

INLINE void fetch(Fetcher* f, const Product* p, const Schedule* s, global const stored_t* a, global const value_t* b,
                  uint k) {
#if POINTWISE
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        f->a[pass] = *(global const stored4*)(a + (f->windows[pass].index + f->a_term + k));
    }
#else
    uint channel;
    const Spot step = step_to(p, k + f->a_term, &channel);
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        const bool inside = is_inside(p, f->windows[pass], step);
        const index_t index = f->windows[pass].index + step.index;
#if A_ALIGNED
        f->a[pass] = load4_if(inside, a + index, p->a_coding);
#else
        const index_t stride = p->a.channel;
        const stored_t zero = stored_zero(p->a_coding);
        f->a[pass].x = inside ? a[index] : zero;
        f->a[pass].y = (inside & (channel + 1 < p->channels)) ? a[index + stride] : zero;
        f->a[pass].z = (inside & (channel + 2 < p->channels)) ? a[index + 2 * stride] : zero;
        f->a[pass].w = (inside & (channel + 3 < p->channels)) ? a[index + 3 * stride] : zero;
#endif
    }
#endif
    UNROLL for (uint pass = 0; pass < B_PASSES; ++pass) {
        f->b[pass] = *(global const value4*)(b + (f->b_index + (k + pass * B_ROWS_AT_ONCE) * (index_t)s->b_row));
    }
}

// Local addresses are a pointer plus a constant throughout. Sums of 32-bit indices may wrap, so a compiler could not
// fold them into the instruction.
INLINE void stage(const Fetcher* f, const Product* p, local value4* slice) {
    local value_t* a_terms = (local value_t*)slice + f->a_slot;
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        const value4 terms = decode4(f->a[pass], p->a_coding);
        a_terms[pass * A_ROWS_AT_ONCE] = terms.x;
        a_terms[pass * A_ROWS_AT_ONCE + A_PITCH * 4] = terms.y;
        a_terms[pass * A_ROWS_AT_ONCE + A_PITCH * 8] = terms.z;
        a_terms[pass * A_ROWS_AT_ONCE + A_PITCH * 12] = terms.w;
    }
    UNROLL for (uint pass = 0; pass < B_PASSES; ++pass) {
        (slice + f->b_slot)[pass * GROUP] = f->b[pass];
    }
}

// One term of a work-item's rows and columns. They come in fours, ITEMS_M and ITEMS_N fours apart.
typedef struct {
    value4 a[QUADS_M], b[QUADS_N];
} Term;

INLINE void read_term(Term* term, local const value4* slice, uint k, uint item_m, uint item_n) {
    UNROLL for (uint i = 0; i < QUADS_M; ++i) {
        term->a[i] = (slice + item_m)[k * A_PITCH + i * ITEMS_M];
    }
    UNROLL for (uint j = 0; j < QUADS_N; ++j) {
        term->b[j] = (slice + item_n)[TILE_K * A_PITCH + k * B_PITCH + j * ITEMS_N];
    }
}

INLINE value_t lane_of(value4 vector, uint lane) {
    return lane == 0 ? vector.x : lane == 1 ? vector.y : lane == 2 ? vector.z : vector.w;
}

// Back and forth, so that each multiplication shares an operand with the last and a register port stays free.
INLINE void add_term(value_t sums[ITEM_M][ITEM_N], const Term* term) {
    UNROLL for (uint j = 0; j < ITEM_N; ++j) {
        UNROLL for (uint step = 0; step < ITEM_M; ++step) {
            const uint i = j % 2 == 0 ? step : ITEM_M - 1 - step;
            sums[i][j] += lane_of(term->a[i / 4], i % 4) * lane_of(term->b[j / 4], j % 4);
        }
    }
}

// Results leave in blocks, to which each work-item gives four rows of four columns.
#define BLOCK_M (4 * ITEMS_M)
#define BLOCK_N (4 * ITEMS_N)
#define BLOCK_PITCH (BLOCK_N + 1)

// Writes a block from local memory, with neighbouring work-items along whichever axis is contiguous in dst.
INLINE void store_block(const Product* p, local const stored_t* block, local const index_t* row_starts,
                        global stored_t* dst, uint first_row, uint first_column, uint item) {
    const bool across = p->dst.channel == 1;
    uint row = across ? item / BLOCK_N : item % BLOCK_M;
    uint column = across ? item % BLOCK_N : item / BLOCK_M;
    _Pragma("unroll 4") for (uint step = 0; step < 16; ++step) {
        const index_t to = row_starts[row] + (first_column + column) * (index_t)p->dst.channel;
        const stored_t result = block[row * BLOCK_PITCH + column];
        if ((first_row + row < p->rows) & (first_column + column < p->columns)) {
            dst[to] = result;
        }
        row += across ? GROUP / BLOCK_N : 0;
        column += across ? 0 : GROUP / BLOCK_M;
    }
}

kernel GROUP_OF(GROUP) void product_tiled(global const stored_t* restrict a, global const value_t* restrict b,
                                          global const bias_t* restrict bias, global stored_t* restrict dst,
                                          global value_t* restrict workspace, Product p, Schedule s) {
    local value4 slices[AT_LEAST(2 * SLICE, BLOCK_M * BLOCK_PITCH / 4)] WHOLE_BANKS;
    local index_t row_starts[TILE_M];
    const uint item = get_local_id(0);
    // 32 neighbours form a block of 4 by 8, which reads the fewest different words of local memory.
    const uint item_n = item % 8 + item / 32 % (ITEMS_N / 8) * 8;
    const uint item_m = item / 8 % 4 + item / (4 * ITEMS_N) * 4;
    const Share share = share_of(&s, get_group_id(0), TILE_M, TILE_N);

    Fetcher fetcher;
    start_fetcher(&fetcher, &p, &s, share, item);
    fetch(&fetcher, &p, &s, a, b, share.first_k);
    for (uint row = item; row < TILE_M; row += GROUP) {
        row_starts[row] = dst_row(&p, share.batch, share.first_row + row);
    }
    stage(&fetcher, &p, slices);
    barrier(CLK_LOCAL_MEM_FENCE);

    value_t sums[ITEM_M][ITEM_N] = {{0}};
    Term terms[2];
    uint current = 0;
    read_term(&terms[0], slices, 0, item_m, item_n);
    for (uint k = share.first_k; k < share.end_k; k += TILE_K) {
        // The last slice is fetched twice. Behind a branch, compilers move the loads down to where they are needed.
        fetch(&fetcher, &p, &s, a, b, min(k + TILE_K, share.end_k - TILE_K));
        UNROLL for (uint term = 1; term < TILE_K; ++term) {
            read_term(&terms[term % 2], slices + current, term, item_m, item_n);
            add_term(sums, &terms[(term - 1) % 2]);
        }
        // The last term is multiplied after the barrier, while the next slice's first is being read.
        current = SLICE - current;
        stage(&fetcher, &p, slices + current);
        barrier(CLK_LOCAL_MEM_FENCE);
        read_term(&terms[0], slices + current, 0, item_m, item_n);
        add_term(sums, &terms[1]);
    }

    UNROLL for (uint j = 0; j < ITEM_N; j += 4) {
        const uint column = share.first_column + j * ITEMS_N + item_n * 4;
        Column columns[4];
        UNROLL for (uint lane = 0; lane < 4; ++lane) {
            columns[lane] =
                column_at(&p, bias, (global const float*)workspace, share.batch, min(column + lane, p.columns - 1));
        }
        UNROLL for (uint i = 0; i < ITEM_M; i += 4) {
            const uint row = i * ITEMS_M + item_m * 4;
#define QUAD(r) (value4)(sums[i + r][j], sums[i + r][j + 1], sums[i + r][j + 2], sums[i + r][j + 3])
#define IS_REAL(r) ((share.first_row + row + r < p.rows) & (column < p.columns))
            if (HAS_LAST_STAGE(s)) {
                UNROLL for (uint r = 0; r < 4; ++r) {
                    const index_t to = partial_row(&p, &s, share.split, share.batch, share.first_row + row + r);
                    if (IS_REAL(r)) {
                        // Adding zero makes a copy. Sums that were stored as they lie would have to be held in
                        // aligned registers, whose banks clash with b's.
                        *(global value4*)(workspace + (to + column)) = QUAD(r) + 0;
                    }
                }
            } else if (s.aligned_dst) {
                UNROLL for (uint r = 0; r < 4; ++r) {
                    if (IS_REAL(r)) {
                        *(global stored4*)(dst + ((row_starts + row)[r] + column)) = results_of(&p, QUAD(r), columns);
                    }
                }
            } else {
                local stored_t* block = (local stored_t*)slices;
                barrier(CLK_LOCAL_MEM_FENCE);
                UNROLL for (uint r = 0; r < 4; ++r) {
                    UNROLL for (uint lane = 0; lane < 4; ++lane) {
                        (block + (item_m * 4 * BLOCK_PITCH + item_n * 4))[r * BLOCK_PITCH + lane] =
                            result_of(&p, sums[i + r][j + lane], columns[lane]);
                    }
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                store_block(&p, block, row_starts + i * ITEMS_M, dst, share.first_row + i * ITEMS_M,
                            share.first_column + j * ITEMS_N, item);
            }
        }
    }
}
