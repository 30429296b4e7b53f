// The product for a few rows, as in one step of a decoder. Memory limits it, so b goes straight to registers, in the
// type in which it is stored, and HELD pieces at a time. A piece is 16 bytes, or PIECE elements. A work-group takes
// ROWS rows and TILE_N columns. LANES neighbouring work-items read neighbouring pieces.
//
// B_ALONG_TERMS   A piece holds terms of one column. Otherwise it holds columns of one term.
// B_ALIGNED       Every piece is whole and aligned.
// B_F32, B_F16, B_BF16, B_Q4_0, B_Q8_0   The type of b. With none of them, it is quantized as a is.

// A block is read as items of two bytes: its scale, and then one piece or two.
#if B_Q4_0 || B_Q8_0
#define BLOCK_PIECES (PIECE == 32 ? 1 : 2)
#define ITEM_BYTES 2
#else
#define ITEM_BYTES (16 / PIECE)
#endif
#define QUADS (PIECE / 4)
#define TEAMS (GROUP / LANES)
// A work-item's columns, and how many terms the work-group takes in one round.
#define OWN (B_ALONG_TERMS ? HELD : PIECE)
#define ROUND (B_ALONG_TERMS ? LANES * PIECE : TEAMS * HELD)
#define TILE_N (OWN * (B_ALONG_TERMS ? TEAMS : LANES))
#define RESULTS (ROWS * TILE_N)
// In vectors. An odd pitch puts neighbours' terms into different banks.
#define A_PITCH (QUADS | 1)

typedef struct {
    Straddling bits;
    float scale;
    int count;
} Piece;

// Piece `number` of the line of b that starts at `line` and has `length` elements.
INLINE Piece load_piece(const Chunks* b, index_t line, uint number, uint length, bool wanted) {
    Piece piece = {{0}};
    piece.count = wanted ? (int)length - (int)(number * PIECE) : 0;
#ifdef BLOCK_PIECES
    const index_t block = line + number / BLOCK_PIECES * (index_t)(1 + 8 * BLOCK_PIECES);
    piece.scale = piece.count > 0 ? vload_half(0, (global const half*)b->first + block) : 0;
    const index_t first = block + 1 + number % BLOCK_PIECES * 8;
#else
    const index_t first = line + number * PIECE;
#endif
#if B_ALIGNED
    piece.bits.low = piece.count > 0 ? b->first[first / PIECE] : (uint4)0;
#else
    piece.bits = load_straddling(b, first, ITEM_BYTES, piece.count > 0);
#endif
    return piece;
}

// What lies past a line's end must not reach a sum, for it may be a NaN. A block that is not there has a scale of 0.
INLINE uint4 bits_of(const Piece* piece) {
#if B_ALIGNED
    return piece->bits.low;
#elif defined(BLOCK_PIECES) || !B_ALONG_TERMS
    return joined(piece->bits);
#else
    return first_bytes(joined(piece->bits), min(piece->count, PIECE) * ITEM_BYTES);
#endif
}

#ifdef BLOCK_PIECES
// The scale times a field of `width` bits, which starts at bit `from` of the word. The field is moved to bit `to` of a
// float, from 8 to 16, whose exponent makes that bit worth 1. Both products are then exact.
INLINE float scaled_field(uint word, uint from, uint to, uint width, bool is_signed, float scale) {
    const uint moved = from >= to ? word >> (from - to) : word << (to - from);
    const uint mask = ((1 << width) - 1) << to;
    const uint power = (127 + 23 - to) << 23;
    const uint middle = 1 << (to + width - 1);
    uint bits = (moved & mask) ^ (is_signed ? power | middle : power);
#if HAS_PTX
    // The compiler would take two instructions.
    asm("lop3.b32 %0, %1, %2, %3, 0x6a;" : "=r"(bits) : "r"(moved), "r"(mask), "r"(is_signed ? power | middle : power));
#endif
    return fma(as_float(bits), scale, -as_float(power | middle) * scale);
}
#endif

INLINE value4 quad_of(uint4 bits, float scale, uint quad, Coding coding) {
    const uint words[4] = {bits.x, bits.y, bits.z, bits.w};
    value_t values[4];
    UNROLL for (uint i = 0; i < 4; ++i) {
#if B_Q4_0
        // The low halves of the bytes come first. Three neighbouring fields share one shift.
        const uint field = 2 * i + quad / 4;
        values[i] = scaled_field(words[quad % 4], 4 * field, 8 + (field + 1) % 3 * 4, 4, false, scale);
#elif B_Q8_0
        values[i] = scaled_field(words[quad], 8 * i, 8, 8, true, scale);
#elif B_F32
        values[i] = as_float(words[i]);
#elif B_F16
        const ushort element = words[2 * quad + i / 2] >> i % 2 * 16;
        values[i] = vload_half(0, (const half*)&element);
#elif B_BF16
        values[i] = as_float(i % 2 == 0 ? words[2 * quad + i / 2] << 16 : words[2 * quad + i / 2] & 0xffff0000);
#else
        values[i] = decode(words[quad] >> 8 * i, coding);
#endif
    }
    return (value4)(values[0], values[1], values[2], values[3]);
}

#if B_ALONG_TERMS
// The round's terms of a go through local memory, where all teams find them decoded.
INLINE void add_round(value_t sums[ROWS][OWN], const Product* p, const Schedule* s, global const stored_t* a,
                      const Chunks* b, const Spot windows[ROWS], Share share, uint k, local value4* terms) {
    const uint item = get_local_id(0);
    Piece pieces[HELD];
    UNROLL for (uint i = 0; i < HELD; ++i) {
        const uint column = min(share.first_column + item / LANES * HELD + i, p->columns - 1);
        const index_t line = s->b_offset + share.batch * (index_t)s->b_batch + column * (index_t)s->b_panel;
        pieces[i] = load_piece(b, line, k / PIECE + item % LANES, min(s->b_terms, share.end_k), true);
    }
    stored4 fetched[(ROUND / 4 + GROUP - 1) / GROUP][ROWS];
    UNROLL for (uint first = 0; first < ROUND / 4; first += GROUP) {
        uint channel;
        const Spot step = step_to(p, k + 4 * (first + item), &channel);
        const bool wanted = (first + item < ROUND / 4) & (k + 4 * (first + item) < share.end_k);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            fetched[first / GROUP][row] =
                load_quad(a, windows[row].index + step.index, p->a.channel, p->channels - channel,
                          wanted & is_inside(p, windows[row], step), A_ALIGNED, p->a_coding);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint first = 0; first < ROUND / 4; first += GROUP) {
        const uint quad = first + item;
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            if (quad < ROUND / 4) {
                terms[(row * LANES + quad / QUADS) * A_PITCH + quad % QUADS] =
                    decode4(fetched[first / GROUP][row], p->a_coding);
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint4 bits[HELD];
    UNROLL for (uint i = 0; i < HELD; ++i) {
        bits[i] = bits_of(&pieces[i]);
    }
    UNROLL for (uint quad = 0; quad < QUADS; ++quad) {
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            const value4 left = (terms + item % LANES * A_PITCH)[row * LANES * A_PITCH + quad];
            UNROLL for (uint i = 0; i < HELD; ++i) {
                const value4 right = quad_of(bits[i], pieces[i].scale, quad, p->b_coding);
                sums[row][i] = sums[row][i] + left.x * right.x + left.y * right.y + left.z * right.z + left.w * right.w;
            }
        }
    }
}
#else
INLINE void add_round(value_t sums[ROWS][OWN], const Product* p, const Schedule* s, global const stored_t* a,
                      const Chunks* b, const Spot windows[ROWS], Share share, uint first_k, local value4* unused) {
    const uint item = get_local_id(0);
    Piece pieces[HELD];
    stored_t terms[HELD][ROWS];
    UNROLL for (uint i = 0; i < HELD; ++i) {
        const uint k = first_k + i * TEAMS + item / LANES;
        const bool wanted = k < min(s->b_terms, share.end_k);
        pieces[i] = load_piece(b, s->b_offset + share.batch * (index_t)s->b_batch + k * (index_t)s->b_row,
                               share.first_column / PIECE + item % LANES, p->columns, wanted);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            terms[i][row] = wanted ? a[windows[row].index + k * (index_t)p->a.channel] : stored_zero(p->a_coding);
        }
    }
    UNROLL for (uint i = 0; i < HELD; ++i) {
        const uint4 bits = B_ALIGNED || pieces[i].count > 0 ? bits_of(&pieces[i]) : (uint4)0;
        UNROLL for (uint quad = 0; quad < QUADS; ++quad) {
            const value4 right = quad_of(bits, pieces[i].scale, quad, p->b_coding);
            UNROLL for (uint row = 0; row < ROWS; ++row) {
                const value_t left = decode(terms[i][row], p->a_coding);
                sums[row][4 * quad] += left * right.x;
                sums[row][4 * quad + 1] += left * right.y;
                sums[row][4 * quad + 2] += left * right.z;
                sums[row][4 * quad + 3] += left * right.w;
            }
        }
    }
}
#endif

kernel GROUP_OF(GROUP) void product_thin(global const stored_t* restrict a, global const stored_t* restrict b,
                                         global const bias_t* restrict bias, global stored_t* restrict dst,
                                         global value_t* restrict workspace, Product p, Schedule s) {
    local value4 shared[AT_LEAST(B_ALONG_TERMS * ROWS * LANES * A_PITCH, (ROWS * OWN * GROUP + 3) / 4)];
    const uint item = get_local_id(0);
    const Share share = share_of(&s, get_group_id(0), ROWS, TILE_N);
    const Chunks chunks = chunks_of(b, B_ALIGNED ? 0 : s.b_bytes);
    Spot windows[ROWS];
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        windows[row] = window_of(&p, share.batch, min(share.first_row + row, p.rows - 1));
    }
    value_t sums[ROWS][OWN] = {{0}};
    for (uint k = share.first_k; k < share.end_k; k += ROUND) {
        add_round(sums, &p, &s, a, &chunks, windows, share, k, shared);
    }

    // As [work-item that shares the sum][row][column]. They are first added up until each work-item has one.
    local value_t* parts = (local value_t*)shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < ROWS * OWN; ++i) {
        const uint sharer = B_ALONG_TERMS ? item % LANES : item / LANES;
        const uint column = (B_ALONG_TERMS ? item / LANES : item % LANES) * OWN;
        (parts + (sharer * RESULTS + column))[i / OWN * TILE_N + i % OWN] = sums[i / OWN][i % OWN];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#if RESULTS < GROUP
    value_t gathered = 0;
    UNROLL for (uint i = 0; i < ROWS * OWN; ++i) {
        gathered += (parts + item)[i * GROUP];
    }
    parts[item] = gathered;
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    for (uint result = item; result < RESULTS; result += GROUP) {
        value_t total = 0;
        _Pragma("unroll 16") for (uint i = 0; i < (RESULTS < GROUP ? 1 : ROWS * OWN) * GROUP / RESULTS; ++i) {
            total += (parts + result)[i * RESULTS];
        }
        const uint row = share.first_row + result / TILE_N;
        const uint column = share.first_column + result % TILE_N;
        if (HAS_LAST_STAGE(s) && row < p.rows && column < s.padded_columns) {
            workspace[partial_row(&p, &s, share.split, share.batch, row) + column] = total;
        } else if (!HAS_LAST_STAGE(s) && row < p.rows && column < p.columns) {
            const Column terms = column_at(&p, bias, (global const float*)workspace, share.batch, p.is_swapped ? row : column);
            dst[dst_row(&p, share.batch, row) + column * (index_t)p.dst.channel] = result_of(&p, total, terms);
        }
    }
}
