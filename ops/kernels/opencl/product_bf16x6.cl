// The product of f32 on Hopper's tensor cores, as six products of bf16 parts. The three products of the smallest parts
// are left out: together they are about as large as one rounding of an f32.
//
// An earlier launch splits b. A work-group stays on its compute unit and takes one tile of 128 by TILE_N after another.
// Its last warp group brings b's parts into a ring of STAGES slices of 64 terms. The other two each load 64 rows of a
// straight into registers, and split them there.
//
// A_ALIGNED, B_ALIGNED              Four terms are an aligned vector.
// A_ALONG_ROWS                      Two rows of a are an aligned vector.
// DST_ALONG_ROWS, DST_ALONG_COLUMNS Two rows of dst are an aligned vector, or two columns are.

#define GROUP 384
#define MULTIPLYING_WARPS 8
#define STAGES 3
#define STEPS 4
#define PART_BYTES (128 * TILE_N)
#define FILLED_AT (STAGES * PARTS * PART_BYTES)
#define EMPTIED_AT (FILLED_AT + 8 * STAGES)

// b's parts lie in the workspace as [batch][slice][part][column] rows of 128 bytes, just as `descriptor`
// wants them in local memory. This gives the index of a row's first chunk.
INLINE index_t row_of_parts(const Schedule* s, uint batch, uint k, uint part, uint column) {
    const index_t slice = batch * (index_t)(s->padded_depth / 64) + k / 64;
    return (index_t)s->own_offset / 4 + ((slice * PARTS + part) * s->padded_columns + column) * 8;
}

// A work-item takes 16 terms of one column. Lane l of the tensor cores holds terms 2 l, 2 l + 1, 2 l + 8 and 2 l + 9.
// Those places get terms 4 l to 4 l + 3, which the lane can then load from a as one vector.
kernel void split_b(global const float* restrict b, global uint4* restrict workspace, Product p, Schedule s,
                    Divisor eights, Divisor slices) {
    // 32 neighbours take a slice of eight columns, so that they read whole sectors whichever way b lies.
    uint batch = get_global_id(0) / 32;
    const bool along_terms = p.b.channel == 1;
    const uint inner = take_digit(&batch, along_terms ? slices : eights);
    const uint outer = take_digit(&batch, along_terms ? eights : slices);
    const uint k = 64 * (along_terms ? inner : outer) + get_global_id(0) % 4 * 16;
    const uint column = 8 * (along_terms ? outer : inner) + get_global_id(0) % 32 / 4;
    if (batch >= p.batches) {
        return;
    }
    uint pairs[2][4][PARTS];
    UNROLL for (uint lane = 0; lane < 4; ++lane) {
        uint channel;
        const index_t from = index_in_b(&p, batch, column, k + 4 * lane, &channel);
        const float4 quad = load_quad(b, from, p.b.channel, p.channels - channel,
                                      (column < p.columns) & (k + 4 * lane < p.depth), B_ALIGNED, p.b_coding);
        split_pair(pairs[0][lane], quad.x, quad.y);
        split_pair(pairs[1][lane], quad.z, quad.w);
    }
    UNROLL for (uint part = 0; part < PARTS; ++part) {
        UNROLL for (uint i = 0; i < 2; ++i) {
            workspace[row_of_parts(&s, batch, k, part, column) + (k % 64 / 8 + i ^ column % 8)] =
                (uint4)(pairs[i][0][part], pairs[i][1][part], pairs[i][2][part], pairs[i][3][part]);
        }
    }
}

INLINE void fetch_parts(const Schedule* s, global const uint4* workspace, uint memory) {
    Turn turn = {0, 1};
    for (uint number = get_group_id(0); number < s->shares; number += get_num_groups(0)) {
        const Share share = banded_share(s, number, 128, TILE_N);
        _Pragma("nounroll") for (uint k = share.first_k; k < share.end_k; k += 64) {
            const uint filled = memory + FILLED_AT + 8 * turn.stage;
            await_phase(memory + EMPTIED_AT + 8 * turn.stage, turn.parity);
            expect_bytes(filled, PARTS * PART_BYTES);
            UNROLL for (uint part = 0; part < PARTS; ++part) {
                start_run(memory + (turn.stage * PARTS + part) * PART_BYTES,
                          workspace + row_of_parts(s, share.batch, k, part, share.first_column), PART_BYTES, filled);
            }
            next_turn(&turn, STAGES);
        }
    }
}

// A work-item has this row of the tile and the next, which the tensor cores take for rows that are eight apart.
INLINE uint own_row(void) {
    return (uint)get_local_id(0) / 4 * 2;
}

// Reads from a. It stays one slice ahead of the products, even from one tile to the next.
typedef struct {
    uint number, k, end_k;
    Spot windows[2];
    float4 quads[STEPS][2];
} Reader;

// Past the last row, those at the end are read again.
INLINE void start_share(Reader* reader, const Product* p, const Schedule* s, uint number) {
    const Share share = banded_share(s, number, 128, TILE_N);
    reader->number = number;
    reader->k = share.first_k;
    reader->end_k = share.end_k;
    UNROLL for (uint i = 0; i < 2; ++i) {
        const uint row = min(share.first_row + own_row() + i, p->rows - 1 - A_ALONG_ROWS);
        reader->windows[i] = window_of(p, share.batch, row);
    }
}

INLINE void read_slice(Reader* reader, const Product* p, const Schedule* s, global const float* a) {
    if (reader->k >= reader->end_k && reader->number + get_num_groups(0) < s->shares) {
        start_share(reader, p, s, reader->number + get_num_groups(0));
    }
    const uint end = min(reader->end_k, p->depth);
    UNROLL for (uint step = 0; step < STEPS; ++step) {
        const uint k = reader->k + 16 * step + (uint)get_local_id(0) % 4 * 4;
#if A_ALONG_ROWS
        float2 rows[4];
        UNROLL for (uint i = 0; i < 4; ++i) {
            const index_t from = reader->windows[0].index + (k + i) * (index_t)p->a.channel;
            rows[i] = k + i < min(end, p->channels) ? *(global const float2*)(a + from) : (float2)0;
        }
        reader->quads[step][0] = (float4)(rows[0].x, rows[1].x, rows[2].x, rows[3].x);
        reader->quads[step][1] = (float4)(rows[0].y, rows[1].y, rows[2].y, rows[3].y);
#else
        uint channel;
        const Spot to_term = step_to(p, k, &channel);
        UNROLL for (uint i = 0; i < 2; ++i) {
            const Spot window = reader->windows[i];
            reader->quads[step][i] = load_quad(a, window.index + to_term.index, p->a.channel, p->channels - channel,
                                               (k < end) & is_inside(p, window, to_term), A_ALIGNED, p->a_coding);
        }
#endif
    }
    reader->k += 64;
}

INLINE void split_a(uint fragments[STEPS][PARTS][4], const Reader* reader) {
    UNROLL for (uint step = 0; step < STEPS; ++step) {
        UNROLL for (uint i = 0; i < 4; ++i) {
            const float4 quad = reader->quads[step][i % 2];
            uint parts[PARTS];
            split_pair(parts, i < 2 ? quad.x : quad.z, i < 2 ? quad.y : quad.w);
            UNROLL for (uint part = 0; part < PARTS; ++part) {
                fragments[step][part][i] = parts[part];
                asm volatile("" : "+r"(fragments[step][part][i])::"memory");
            }
        }
    }
}

#define MULTIPLY_PARTS(use, adds, a_part, b_part)                                              \
    asm volatile(PRODUCT(TILE_N, "{%[a0], %[a1], %[a2], %[a3]}, %[b], " adds ", 1, 1, 0")      \
                 : SUMS(TILE_N, use, of_slice)                                                 \
                 : [a0] "r"(fragments[step][a_part][0]), [a1] "r"(fragments[step][a_part][1]), \
                   [a2] "r"(fragments[step][a_part][2]), [a3] "r"(fragments[step][a_part][3]), \
                   [b] "l"(descriptor(slice, (b_part) * PART_BYTES + 32 * step)))

// Tensor cores truncate their sums. So each slice starts from zero, and takes its smallest products first.
INLINE void add_slice(float sums[TILE_N / 8][4], uint fragments[STEPS][PARTS][4], uint slice) {
    float of_slice[TILE_N / 8][4];
    BEGIN_PRODUCTS();
    UNROLL for (int order = PARTS - 1; order >= 0; --order) {
        UNROLL for (int a_part = 0; a_part <= order; ++a_part) {
            UNROLL for (uint step = 0; step < STEPS; ++step) {
                if ((order == PARTS - 1) & (a_part + step == 0)) {
                    MULTIPLY_PARTS("=f", "0", a_part, order - a_part);
                } else {
                    MULTIPLY_PARTS("+f", "1", a_part, order - a_part);
                }
            }
        }
    }
    END_PRODUCTS();
    AWAIT_PRODUCTS(0);
    pin(of_slice, TILE_N / 8);
    UNROLL for (uint i = 0; i < TILE_N / 2; ++i) {
        sums[i / 4][i % 4] += of_slice[i / 4][i % 4];
    }
}

// Where a work-item's sums go: to dst, or to the workspace if they are parts of a split sum.
typedef struct {
    global const float* bias;
    global float *dst, *workspace;
    uint batch, split, row, column;
} Outlet;

INLINE float result_at(const Product* p, const Outlet* out, float sum, uint row, uint column) {
    const uint biased = p->is_swapped ? min(row, p->rows - 1) : min(column, p->columns - 1);
    return result_of(p, sum, column_at(p, out->bias, 0, out->batch, biased));
}

INLINE void store_sums(float sums[TILE_N / 8][4], const Product* p, const Schedule* s, const Outlet* out) {
    const float unscale = 1 / (PART_SCALE * PART_SCALE);
    if (s->splits.value > 1) {
        UNROLL for (uint i = 0; i < 2; ++i) {
            global float* to = out->workspace + (partial_row(p, s, out->split, out->batch, out->row + i) + out->column);
            UNROLL for (uint j = 0; j < TILE_N / 8; ++j) {
                if (out->row + i < p->rows) {
                    *(global float2*)(to + 8 * j) = (float2)(sums[j][2 * i], sums[j][2 * i + 1]) * unscale;
                }
            }
        }
        return;
    }
    UNROLL for (uint i = 0; i < TILE_N / 2; ++i) {
        sums[i / 4][i % 4] =
            result_at(p, out, sums[i / 4][i % 4] * unscale, out->row + i % 4 / 2, out->column + i / 4 * 8 + i % 2);
    }
    const index_t starts[2] = {dst_row(p, out->batch, out->row), dst_row(p, out->batch, out->row + 1)};
    UNROLL for (uint i = 0; i < TILE_N / 2; ++i) {
        const uint row = i % 4 / 2;
        const uint column = out->column + i / 4 * 8 + i % 2;
        global float* to = out->dst + (starts[row] + column * (index_t)(DST_ALONG_COLUMNS ? 1 : p->dst.channel));
        const uint partner = DST_ALONG_COLUMNS ? 1 : DST_ALONG_ROWS ? 2 : 0;
        if ((out->row + row < p->rows) & (column < p->columns) & ((i & partner) == 0)) {
            if (partner != 0) {
                *(global float2*)to = (float2)(sums[i / 4][i % 4], sums[i / 4][i % 4 | partner]);
            } else {
                *to = sums[i / 4][i % 4];
            }
        }
    }
}

INLINE void store_direct_sums(const Product* p, const Schedule* s, global const float* a, global const float* b,
                              const Outlet* out, uint first_k, uint end_k) {
    _Pragma("nounroll") for (uint i = 0; i < TILE_N / 2; ++i) {
        const uint row = out->row + i % 4 / 2;
        const uint column = out->column + i / 4 * 8 + i % 2;
        if ((row < p->rows) & (column < p->columns)) {
            const float sum = direct_sum(p, a, b, out->batch, row, column, first_k, end_k);
            if (s->splits.value > 1) {
                out->workspace[partial_row(p, s, out->split, out->batch, row) + column] = sum;
            } else {
                out->dst[dst_row(p, out->batch, row) + column * (index_t)p->dst.channel] =
                    result_at(p, out, sum, row, column);
            }
        }
    }
}

INLINE void multiply_tiles(const Product* p, const Schedule* s, global const float* a, global const float* b,
                           Outlet out, uint memory) {
    Reader reader;
    start_share(&reader, p, s, get_group_id(0));
    read_slice(&reader, p, s, a);
    Turn turn = {0, 0};
    for (uint number = get_group_id(0); number < s->shares; number += get_num_groups(0)) {
        const Share share = banded_share(s, number, 128, TILE_N);
        float sums[TILE_N / 8][4] = {{0}};
        _Pragma("nounroll") for (uint k = share.first_k; k < share.end_k; k += 64) {
            uint fragments[STEPS][PARTS][4];
            split_a(fragments, &reader);
            read_slice(&reader, p, s, a);
            await_phase(memory + FILLED_AT + 8 * turn.stage, turn.parity);
            add_slice(sums, fragments, memory + turn.stage * PARTS * PART_BYTES);
            if (get_local_id(0) % 32 == 0) {
                arrive(memory + EMPTIED_AT + 8 * turn.stage);
            }
            next_turn(&turn, STAGES);
        }

        out.batch = share.batch;
        out.split = share.split;
        out.row = share.first_row + own_row();
        out.column = share.first_column + (uint)get_local_id(0) % 4 * 2;
        // Times zero, an infinity or a NaN gives a NaN.
        float zeros[4] = {0, 0, 0, 0};
        UNROLL for (uint i = 0; i < TILE_N / 2; ++i) {
            zeros[i % 4] += sums[i / 4][i % 4] * 0;
        }
        if (isnan(zeros[0] + zeros[1] + zeros[2] + zeros[3])) {
            store_direct_sums(p, s, a, b, &out, share.first_k, share.end_k);
        } else {
            store_sums(sums, p, s, &out);
        }
        AWAIT_WARP();  // The next products need the whole warp together again.
    }
}

kernel GROUP_OF(GROUP) void product_bf16x6(global const float* restrict a, global const float* restrict b,
                                           global const float* restrict bias, global float* restrict dst,
                                           global float* restrict workspace, Product p, Schedule s) {
    uint memory;
    LIMIT_REGISTERS(168);
    TAKE_LOCAL_MEMORY(memory, EMPTIED_AT + 8 * STAGES);
    make_barriers(memory + FILLED_AT, STAGES, 1, MULTIPLYING_WARPS, GROUP);
    if (warp_group_id() == 2) {
        SET_REGISTERS("dec", 24);
        if (get_local_id(0) == 256) {
            fetch_parts(&s, (global const uint4*)workspace, memory);
        }
    } else {
        SET_REGISTERS("inc", 240);
        const Outlet out = {bias, dst, workspace};
        multiply_tiles(&p, &s, a, b, out, memory);
    }
}
