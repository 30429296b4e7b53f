// The product for GPUs. A work-group computes TILE_M rows by TILE_N columns, and each work-item ITEM_M by ITEM_N of
// them in registers. While one slice of TILE_K terms is multiplied out of local memory, the next is on its way there.
//
// Where tiles are too few to fill the device, each has several TEAMS of work-items, which share out a slice's terms.
//
// Operands are fetched in fours. Four terms of a row or a column are spread out in local memory, and four rows or
// columns of a term stay together.
//
// A_ALONG_TERMS, B_ALONG_TERMS   The operand is fetched four terms at a time.
// A_ALIGNED, B_ALIGNED           Each four is an aligned vector. Those of b fill whole slices.
// POINTWISE                      The fours of a fill whole slices too, and the window is one tap with no border.
// DST_ALONG_ROWS                 Four rows of dst are an aligned vector.

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)
#define MEMBERS (ITEMS_M * ITEMS_N)
#define GROUP (MEMBERS * TEAMS)
#define TEAM_K (TILE_K / TEAMS)
#define QUADS_M (ITEM_M / 4)
#define QUADS_N (ITEM_N / 4)

// A work-item fetches the same four terms of several rows or columns, or the same four of those for several terms.
// In a small tile, some work-items have nothing to fetch.
#define LINES_AT_ONCE (GROUP / (TILE_K / 4))
#define PASSES(lines) AT_LEAST((lines) / LINES_AT_ONCE, 1)
#define A_PASSES PASSES(TILE_M)
#define B_PASSES PASSES(TILE_N)
#define TERMS_AT_ONCE(lines) (GROUP / ((lines) / 4))

// In vectors. The spare one puts terms four apart into different banks.
#define A_PITCH (TILE_M / 4 + A_ALONG_TERMS)
#define B_PITCH (TILE_N / 4 + B_ALONG_TERMS)
#define SLICE (TILE_K * (A_PITCH + B_PITCH))

// The first row or column that a work-item fetches, and its first term.
typedef struct {
    uint line, term;
} Corner;

// Neighbouring work-items read neighbouring memory, whether that is further terms or further lines.
INLINE Corner corner_of(uint item, uint lines, bool along_terms, bool terms_adjoin) {
    const Corner of_lines = {item % (lines / 4) * 4, item / (lines / 4)};
    const Corner of_terms = {item / 2 % LINES_AT_ONCE, 4 * (item % 2 + item / (2 * LINES_AT_ONCE) * 2)};
    const Corner of_far_terms = {item % LINES_AT_ONCE, item / LINES_AT_ONCE * 4};
    const Corner of_long_runs = {item / (TILE_K / 4), item % (TILE_K / 4) * 4};
    if (!along_terms) {
        return of_lines;
    }
    if (!terms_adjoin) {
        return of_far_terms;
    }
    // A tile with few rows is limited by memory, which is fastest for long runs. For other tiles, short runs avoid
    // conflicts between the banks of local memory.
    return TILE_M <= 32 ? of_long_runs : of_terms;
}

// Where the work-item's first four go in an operand's part of a slice: in elements if they are terms, else in vectors.
INLINE uint slot_of(Corner corner, uint item, uint pitch, bool along_terms) {
    return along_terms ? corner.term * pitch * 4 + corner.line : item;
}

typedef struct {
    Corner a_corner, b_corner;
    Spot windows[A_ALONG_TERMS ? A_PASSES : 1];
    index_t b_starts[B_ALONG_TERMS ? B_PASSES : 1];
    uint a_slot, b_slot, b_columns;
    stored4 a[A_PASSES];
    value4 b[B_PASSES];
} Fetcher;

// Past the last row or column, those at the end are fetched again.
INLINE void start_fetcher(Fetcher* f, const Product* p, const Schedule* s, Share share, uint item) {
    f->a_corner = corner_of(item, TILE_M, A_ALONG_TERMS, A_ALIGNED || p->a.channel == 1);
    f->b_corner = corner_of(item, TILE_N, B_ALONG_TERMS, true);
    f->a_slot = slot_of(f->a_corner, item, A_PITCH, A_ALONG_TERMS);
    f->b_slot = slot_of(f->b_corner, item, B_PITCH, B_ALONG_TERMS) + TILE_K * A_PITCH * (B_ALONG_TERMS ? 4 : 1);
    UNROLL for (uint pass = 0; pass < (A_ALONG_TERMS ? A_PASSES : 1); ++pass) {
        const uint row = share.first_row + f->a_corner.line + pass * LINES_AT_ONCE;
        f->windows[pass] = window_of(p, share.batch, min(row, p->rows - (A_ALONG_TERMS ? 1 : 4)));
    }
    UNROLL for (uint pass = 0; pass < (B_ALONG_TERMS ? B_PASSES : 1); ++pass) {
        const uint column = min(share.first_column + f->b_corner.line + pass * LINES_AT_ONCE,
                                B_ALONG_TERMS ? p->columns - 1 : s->padded_columns - 4);
        f->b_starts[pass] = s->b_offset + share.batch * (index_t)s->b_batch +
                            (B_ALONG_TERMS ? column * (index_t)s->b_panel + f->b_corner.term
                                           : column + f->b_corner.term % TILE_K * (index_t)s->b_row);
        f->b_columns = p->columns - column;
    }
}

INLINE void fetch(Fetcher* f, const Product* p, const Schedule* s, global const stored_t* a, global const value_t* b,
                  uint k) {
#if !A_ALONG_TERMS
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        const uint term = k + f->a_corner.term % TILE_K + pass * TERMS_AT_ONCE(TILE_M);
        f->a[pass] = *(global const stored4*)(a + (f->windows[0].index + term * (index_t)p->a.channel));
    }
#elif POINTWISE
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        f->a[pass] = *(global const stored4*)(a + (f->windows[pass].index + f->a_corner.term + k));
    }
#else
    uint channel;
    const Spot step = step_to(p, k + f->a_corner.term, &channel);
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        f->a[pass] = load_quad(a, f->windows[pass].index + step.index, p->a.channel, p->channels - channel,
                               is_inside(p, f->windows[pass], step), A_ALIGNED, p->a_coding);
    }
#endif
    UNROLL for (uint pass = 0; pass < B_PASSES; ++pass) {
        const uint term = B_ALONG_TERMS ? k : k + pass * TERMS_AT_ONCE(TILE_N);
        const index_t first = B_ALONG_TERMS ? f->b_starts[pass] + k : f->b_starts[0] + term * (index_t)s->b_row;
#if B_ALIGNED
        f->b[pass] = *(global const value4*)(b + first);
#else
        const uint own = term + f->b_corner.term % TILE_K;
        f->b[pass] = load_quad(b, first, 1, B_ALONG_TERMS ? s->b_terms - own : f->b_columns, own < s->b_terms, false,
                               p->b_coding);
#endif
    }
}

// Local addresses are a pointer plus a constant throughout. Sums of 32-bit indices may wrap, so a compiler could not
// fold them into the instruction.
INLINE void stage_quad(local value4* slice, uint slot, value4 quad, Corner corner, uint pass, uint lines,
                       bool along_terms) {
    const uint pitch = lines / 4 + along_terms;
    if (along_terms & ((lines >= LINES_AT_ONCE) | (corner.line < lines))) {
        local value_t* terms = (local value_t*)slice + slot;
        terms[pass * LINES_AT_ONCE] = quad.x;
        terms[pass * LINES_AT_ONCE + pitch * 4] = quad.y;
        terms[pass * LINES_AT_ONCE + pitch * 8] = quad.z;
        terms[pass * LINES_AT_ONCE + pitch * 12] = quad.w;
    } else if (!along_terms & ((lines >= LINES_AT_ONCE) | (corner.term < TILE_K))) {
        (slice + slot)[pass * GROUP] = quad;
    }
}

INLINE void stage(const Fetcher* f, const Product* p, local value4* slice) {
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        stage_quad(slice, f->a_slot, decode4(f->a[pass], p->a_coding), f->a_corner, pass, TILE_M, A_ALONG_TERMS);
    }
    UNROLL for (uint pass = 0; pass < B_PASSES; ++pass) {
        stage_quad(slice, f->b_slot, f->b[pass], f->b_corner, pass, TILE_N, B_ALONG_TERMS);
    }
}

// One term of a work-item's rows and columns. They come in fours, ITEMS_M and ITEMS_N fours apart.
typedef struct {
    value4 a[QUADS_M], b[QUADS_N];
} Term;

INLINE void read_term(Term* term, local const value4* slice, uint k, uint own_a, uint own_b) {
    UNROLL for (uint i = 0; i < QUADS_M; ++i) {
        term->a[i] = (slice + own_a)[k * A_PITCH + i * ITEMS_M];
    }
    UNROLL for (uint j = 0; j < QUADS_N; ++j) {
        term->b[j] = (slice + own_b)[TILE_K * A_PITCH + k * B_PITCH + j * ITEMS_N];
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

// Leaves the totals with the first team.
INLINE void join_teams(value_t sums[ITEM_M][ITEM_N], local value_t* shared, uint item) {
    UNROLL for (uint first = 0; first < ITEM_M * ITEM_N; first += 16) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= MEMBERS) {
            UNROLL for (uint i = first; i < first + 16; ++i) {
                (shared + item)[i % 16 * GROUP] = sums[i / ITEM_N][i % ITEM_N];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < MEMBERS) {
            UNROLL for (uint i = first; i < first + 16; ++i) {
                UNROLL for (uint team = 1; team < TEAMS; ++team) {
                    sums[i / ITEM_N][i % ITEM_N] += (shared + item)[i % 16 * GROUP + team * MEMBERS];
                }
            }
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
    _Pragma("unroll 4") for (uint step = 0; step < 16 / TEAMS; ++step) {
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
    local value4 slices[AT_LEAST(2 * SLICE, TEAMS > 1 ? 4 * GROUP : BLOCK_M * BLOCK_PITCH / 4)] WHOLE_BANKS;
    local index_t row_starts[TILE_M];
    const uint item = get_local_id(0);
    // 32 neighbours form a block of 4 by 8, which reads the fewest different words of local memory.
    const uint item_n = item % 8 + item / 32 % (ITEMS_N / 8) * 8;
    const uint item_m = item / 8 % 4 + item % MEMBERS / (4 * ITEMS_N) * 4;
    const uint team = TEAMS > 1 ? item / MEMBERS : 0;
    const uint own_a = item_m + team * TEAM_K * A_PITCH;
    const uint own_b = item_n + team * TEAM_K * B_PITCH;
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
    read_term(&terms[0], slices, 0, own_a, own_b);
    for (uint k = share.first_k; k < share.end_k; k += TILE_K) {
        // The last slice is fetched twice. Behind a branch, compilers move the loads down to where they are needed.
        fetch(&fetcher, &p, &s, a, b, min(k + TILE_K, share.end_k - TILE_K));
        UNROLL for (uint term = 1; term < TEAM_K; ++term) {
            read_term(&terms[term % 2], slices + current, term, own_a, own_b);
            add_term(sums, &terms[(term - 1) % 2]);
        }
        // The last term is multiplied after the barrier, while the next slice's first is being read.
        current = SLICE - current;
        stage(&fetcher, &p, slices + current);
        barrier(CLK_LOCAL_MEM_FENCE);
        read_term(&terms[0], slices + current, 0, own_a, own_b);
        add_term(sums, &terms[1]);
    }
#if TEAMS > 1
    join_teams(sums, (local value_t*)slices, item);
#endif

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
#define IS_REAL(r) ((team == 0) & (share.first_row + row + r < p.rows) & (column < p.columns))
            if (HAS_LAST_STAGE(s)) {
                UNROLL for (uint r = 0; r < 4; ++r) {
                    const index_t to = partial_row(&p, &s, share.split, share.batch, share.first_row + row + r);
                    if (IS_REAL(r)) {
                        // Adding zero makes a copy. Sums that were stored as they lie would have to be held in
                        // aligned registers, whose banks clash with b's.
                        *(global value4*)(workspace + (to + column)) = QUAD(r) + 0;
                    }
                }
            } else if (DST_ALONG_ROWS) {
                UNROLL for (uint c = 0; c < 4; ++c) {
                    const Column same[4] = {columns[c], columns[c], columns[c], columns[c]};
                    const value4 four = {sums[i][j + c], sums[i + 1][j + c], sums[i + 2][j + c], sums[i + 3][j + c]};
                    if ((team == 0) & (share.first_row + row < p.rows) & (column + c < p.columns)) {
                        *(global stored4*)(dst + (row_starts[row] + (column + c) * (index_t)p.dst.channel)) =
                            results_of(&p, four, same);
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
                        if (team == 0) {
                            (block + (item_m * 4 * BLOCK_PITCH + item_n * 4))[r * BLOCK_PITCH + lane] =
                                result_of(&p, sums[i + r][j + lane], columns[lane]);
                        }
                    }
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                store_block(&p, block, row_starts + i * ITEMS_M, dst, share.first_row + i * ITEMS_M,
                            share.first_column + j * ITEMS_N, item);
            }
        }
    }
}
