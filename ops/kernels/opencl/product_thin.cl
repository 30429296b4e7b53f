// The product for a few rows, as in one step of a decoder. Memory limits it, so b goes straight to registers in the
// type in which it is stored, HELD pieces at a time. A piece is 16 bytes, which hold PIECE elements. A work-group takes
// ROWS rows and TILE_N columns. LANES neighbouring work-items form a team, and read neighbouring pieces.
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

#ifdef BLOCK_PIECES
// A piece starts at an even byte. It is read as the four aligned words in which it starts, and its last two bytes.
typedef struct {
    uint words[4];
    ushort last, scale;
    uint shift;
    int count;
} Piece;

// Piece `number` of the line of b that starts at `line` and has `length` elements. If there is none, the line's first
// takes its place, with a scale of 0.
INLINE Piece load_piece(const Chunks* b, index_t line, uint number, uint length) {
    Piece piece;
    piece.count = (int)length - (int)(number * PIECE);
    const uint own = piece.count > 0 ? number : 0;
    const index_t block = line + own / BLOCK_PIECES * (index_t)(1 + 8 * BLOCK_PIECES);
    const index_t first = block + 1 + own % BLOCK_PIECES * 8;
    UNROLL for (uint i = 0; i < 4; ++i) {
        piece.words[i] = ((global const uint*)b->first + first / 2)[i];
    }
    piece.last = ((global const ushort*)b->first + first)[7];
    piece.scale = BLOCK_PIECES == 1 ? ((global const ushort*)b->first + first)[-1]
                                    : ((global const ushort*)b->first)[block];
    piece.shift = first % 2 * 16;
    return piece;
}

INLINE uint4 bits_of(const Piece* piece) {
    uint words[4];
    UNROLL for (uint i = 0; i < 4; ++i) {
        words[i] =
            ((ulong)(i < 3 ? piece->words[(i + 1) % 4] : piece->last) << 32 | piece->words[i]) >> (piece->shift & 31);
    }
    return (uint4)(words[0], words[1], words[2], words[3]);
}

INLINE float scale_of(const Piece* piece) {
    const ushort scale = piece->count > 0 ? piece->scale : 0;
    return vload_half(0, (const half*)&scale);
}
#else
typedef struct {
    Straddling bits;
    int count;
} Piece;

INLINE Piece load_piece(const Chunks* b, index_t line, uint number, uint length) {
    Piece piece = {{0}, (int)length - (int)(number * PIECE)};
#if B_ALIGNED
    piece.bits.low = piece.count > 0 ? b->first[line / PIECE + number] : (uint4)0;
#else
    piece.bits = load_straddling(b, line + number * PIECE, ITEM_BYTES, piece.count > 0);
#endif
    return piece;
}

// What lies past a line's end must not reach a sum, for it may be a NaN.
INLINE uint4 bits_of(const Piece* piece) {
    return B_ALIGNED ? piece->bits.low : first_bytes(joined(piece->bits), clamp(piece->count, 0, PIECE) * ITEM_BYTES);
}

INLINE float scale_of(const Piece* piece) {
    return 1;
}
#endif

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
    // The same in one instruction, where the compiler would take two.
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
#define A_PASSES ((ROUND / 4 + GROUP - 1) / GROUP)

// What a work-item loads in one round.
typedef struct {
    Piece b[HELD];
    stored4 a[A_PASSES][ROWS];
} Loaded;

INLINE void load_round(Loaded* loaded, const Product* p, const Schedule* s, global const stored_t* a, const Chunks* b,
                       const Spot windows[ROWS], Share share, uint k) {
    const uint item = get_local_id(0);
    UNROLL for (uint i = 0; i < HELD; ++i) {
        const uint column = min(share.first_column + item / LANES * HELD + i, p->columns - 1);
        const index_t line = s->b_offset + share.batch * (index_t)s->b_batch + column * (index_t)s->b_panel;
        loaded->b[i] = load_piece(b, line, k / PIECE + item % LANES, min(s->b_terms, share.end_k));
    }
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        const uint term = 4 * (pass * GROUP + item);
        uint channel;
        const Spot step = step_to(p, k + term, &channel);
        const bool wanted = (term < ROUND) & (k + term < share.end_k);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            loaded->a[pass][row] = load_quad(a, windows[row].index + step.index, p->a.channel, p->channels - channel,
                                             wanted & is_inside(p, windows[row], step), A_ALIGNED, p->a_coding);
        }
    }
}

// The terms of a go through local memory, where all teams find them decoded.
INLINE void share_terms(const Loaded* loaded, const Product* p, local value4* terms) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
        const uint quad = pass * GROUP + get_local_id(0);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            if ((ROUND / 4 >= GROUP) | (quad < ROUND / 4)) {
                terms[(row * LANES + quad / QUADS) * A_PITCH + quad % QUADS] =
                    decode4(loaded->a[pass][row], p->a_coding);
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void add_round(value_t sums[ROWS][OWN], const Loaded* loaded, const Product* p, local const value4* terms) {
    UNROLL for (uint quad = 0; quad < QUADS; ++quad) {
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            const value4 left = (terms + (uint)get_local_id(0) % LANES * A_PITCH)[row * LANES * A_PITCH + quad];
            UNROLL for (uint i = 0; i < HELD; ++i) {
                const value4 right = quad_of(bits_of(&loaded->b[i]), scale_of(&loaded->b[i]), quad, p->b_coding);
                sums[row][i] = sums[row][i] + left.x * right.x + left.y * right.y + left.z * right.z + left.w * right.w;
            }
        }
    }
}
#else
typedef struct {
    Piece b[HELD];
    stored_t a[HELD][ROWS];
} Loaded;

INLINE void load_round(Loaded* loaded, const Product* p, const Schedule* s, global const stored_t* a, const Chunks* b,
                       const Spot windows[ROWS], Share share, uint first_k) {
    const uint item = get_local_id(0);
    UNROLL for (uint i = 0; i < HELD; ++i) {
        const uint k = first_k + i * TEAMS + item / LANES;
        const bool wanted = k < min(s->b_terms, share.end_k);
        const index_t line = s->b_offset + share.batch * (index_t)s->b_batch + (wanted ? k : 0) * (index_t)s->b_row;
        loaded->b[i] = load_piece(b, line, share.first_column / PIECE + item % LANES, wanted ? p->columns : 0);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            loaded->a[i][row] = wanted ? a[windows[row].index + k * (index_t)p->a.channel] : stored_zero(p->a_coding);
        }
    }
}

INLINE void share_terms(const Loaded* loaded, const Product* p, local value4* terms) {}

INLINE void add_round(value_t sums[ROWS][OWN], const Loaded* loaded, const Product* p, local const value4* terms) {
    UNROLL for (uint i = 0; i < HELD; ++i) {
        UNROLL for (uint quad = 0; quad < QUADS; ++quad) {
            const value4 right = quad_of(bits_of(&loaded->b[i]), scale_of(&loaded->b[i]), quad, p->b_coding);
            UNROLL for (uint row = 0; row < ROWS; ++row) {
                const value_t left = decode(loaded->a[i][row], p->a_coding);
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
    Loaded next;
    load_round(&next, &p, &s, a, &chunks, windows, share, share.first_k);
    _Pragma("nounroll") for (uint k = share.first_k; k < share.end_k; k += ROUND) {
        const Loaded loaded = next;
        share_terms(&loaded, &p, shared);
        load_round(&next, &p, &s, a, &chunks, windows, share, k + ROUND);
        add_round(sums, &loaded, &p, shared);
    }

    // The parts of the sums lie as [work-item that shares the sum][row][column]. If there are fewer results than
    // work-items, each work-item first adds up some parts of one result.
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
            const Column terms =
                column_at(&p, bias, (global const float*)workspace, share.batch, p.is_swapped ? row : column);
            dst[dst_row(&p, share.batch, row) + column * (index_t)p.dst.channel] = result_of(&p, total, terms);
        }
    }
}
