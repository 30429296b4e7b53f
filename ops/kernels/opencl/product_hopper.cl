// The product of 16-bit floats on Hopper's tensor cores, with sums in f32. A work-group stays on its compute unit and
// takes one tile of TILE_M by TILE_N after another. Its last warp group only fetches: it fills a ring of STAGES slices
// of 64 terms, and runs ahead into the next tile. The other WARP_GROUPS each multiply their share of the tile's rows.
//
// A_ALONG_TERMS, B_ALONG_TERMS   The operand's terms are neighbours in memory. Otherwise its rows or columns are.
// A_ALIGNED, B_ALIGNED           It is made of aligned chunks of 8 elements, which are copied asynchronously. Other
//                                chunks pass through registers, AT_ONCE at a time.
// A_BOXED, B_BOXED               It is aligned and a plain matrix, and the copy engine brings it.
// FOLDED                         A row of the window is one tap, and x counts elements. So a border may cut a chunk.

#define GROUP (128 * WARP_GROUPS + 128)
#define PARTS (TILE_M / 64 / WARP_GROUPS)
#define PANELS ((TILE_N + 63) / 64)
// In each pass, the fetchers fill 16 rows of 128 bytes.
#define A_PASSES (TILE_M / 16)
#define B_PASSES (B_ALONG_TERMS ? TILE_N / 16 : 4 * PANELS)
#define A_BYTES (2048 * A_PASSES)
#define STAGE_BYTES (A_BYTES + 2048 * B_PASSES)
#define RESULTS_AT (STAGES * STAGE_BYTES)
#define FILLED_AT (RESULTS_AT + WARP_GROUPS * 128 * STORE_N)
#define EMPTIED_AT (FILLED_AT + 8 * STAGES)
#define HAS_BOXES (A_BOXED | B_BOXED)
#define HAS_COPIES (A_ALIGNED > A_BOXED || B_ALIGNED > B_BOXED)
#define HAS_UNALIGNED (1 - A_ALIGNED * B_ALIGNED)

// Where a chunk starts. Its elements from `skipped` up to `count` exist, and the others become zeros.
typedef struct {
    index_t first;
    int count, skipped;
} Source;

INLINE uint4 without_absent(uint4 chunk, Source source) {
    const uint present = (1 << max(source.count, 0)) - 1 & -1 << source.skipped;
    uint words[4] = {chunk.x, chunk.y, chunk.z, chunk.w};
    UNROLL for (uint i = 0; i < 4; ++i) {
        // The multiplication moves four bits to the tops of four bytes. prmt then fills each half of the mask with one
        // of those bits.
        uint mask;
        asm("prmt.b32 %0, %1, 0, %2;"
            : "=r"(mask)
            : "r"((present >> i / 2 * 4 & 15) * 0x10204080), "r"(0x9988 + i % 2 * 0x2222));
        words[i] &= mask;
    }
    return (uint4)(words[0], words[1], words[2], words[3]);
}

INLINE void start_copies(uint to, global const stored_t* from, const Source sources[], uint passes) {
    UNROLL for (uint pass = 0; pass < passes; ++pass) {
        start_copy(to + 2048 * pass, from + sources[pass].first, sources[pass].count > 0);
    }
}

INLINE void copy_unaligned(uint to, const Chunks* from, const Source sources[], uint passes) {
    UNROLL for (uint first = 0; first < passes; first += AT_ONCE) {
        Straddling held[AT_ONCE];
        UNROLL for (uint pass = first; pass < min(first + AT_ONCE, passes); ++pass) {
            held[pass - first] = load_straddling(from, sources[pass].first, 2, sources[pass].count > 0);
        }
        UNROLL for (uint pass = first; pass < min(first + AT_ONCE, passes); ++pass) {
            *LOCAL_AT(uint4, to + 2048 * pass) = without_absent(joined(held[pass - first]), sources[pass]);
        }
    }
}

INLINE Tensor as_tensor(global const stored_t* first, bool along_terms, uint lines, long line_stride, uint terms,
                        long term_stride, uint batches, long batch_stride, uint tile_lines) {
    const Tensor tensor = {first,
                           along_terms ? terms : lines,
                           along_terms ? lines : terms,
                           batch_stride == 0 ? 1 : batches,
                           along_terms ? line_stride : term_stride,
                           batch_stride,
                           along_terms ? min(lines, tile_lines) : 64};
    return tensor;
}

INLINE uint box_bytes(Tensor matrix, bool along_terms, uint lines) {
    return 128 * matrix.box_runs * (along_terms ? 1 : (lines + 63) / 64);
}

INLINE void start_boxes(uint to, global const uint* map, Tensor matrix, bool along_terms, uint lines, uint first_line,
                        uint k, uint batch, uint barrier) {
    UNROLL for (uint line = 0; line < lines; line += along_terms ? 256 : 64) {
        start_box(to + 128 * line, map, along_terms ? k : first_line + line, along_terms ? first_line : k,
                  min(batch, matrix.batches - 1), barrier);
    }
}

INLINE void fetch_tiles(const Product* p, const Schedule* s, global const stored_t* a, global const stored_t* b,
                        global uint* workspace, uint memory) {
    const uint item = get_local_id(0) % 128;
    const Tensor a_matrix = as_tensor(a + p->a.offset, A_ALONG_TERMS, p->rows, p->a.x, p->channels, p->a.channel,
                                      p->batches, p->a.batch, TILE_M);
    const Tensor b_matrix = as_tensor(b + s->b_offset, B_ALONG_TERMS, p->columns, s->b_panel, s->b_terms, s->b_row,
                                      p->batches, s->b_batch, TILE_N);
    global uint* maps = workspace + (s->own_offset + 64 * get_group_id(0));
    // The maps are drafted in the local memory for results, which is free until the first tile is done.
    if (A_BOXED * 32 > item) {
        keep_map(maps, memory + RESULTS_AT, a_matrix);
    } else if (B_BOXED && item / 32 == A_BOXED) {
        keep_map(maps + 32, memory + RESULTS_AT + 128, b_matrix);
    }
#if A_BOXED && B_BOXED
    asm volatile("bar.sync 4, 128;" ::: "memory");
    if (item != 0) {
        return;
    }
#endif

    // A work-item fills the same chunk of every 16th row.
    const uint row = item / 8;
    const uint along = item % 8 * 8;
    const uint own_place = memory + row * 128 + (along / 8 ^ row % 8) * 16;
    const Chunks a_chunks = chunks_of(a, A_ALIGNED ? 0 : s->a_bytes);
    const Chunks b_chunks = chunks_of(b, B_ALIGNED ? 0 : s->b_bytes);
    Turn turn = {0, 1};
    for (uint number = get_group_id(0); number < s->shares; number += get_num_groups(0)) {
        const Share share = banded_share(s, number, TILE_M, TILE_N);
        const int rows = p->rows - share.first_row;
        const int columns = p->columns - share.first_column;
        Spot windows[A_ALONG_TERMS ? A_PASSES : TILE_M / 64];
        UNROLL for (uint i = 0; i < sizeof windows / sizeof(Spot); ++i) {
            const int own = A_ALONG_TERMS ? row + 16 * i : along + 64 * i;
            windows[i] = window_of(p, share.batch, share.first_row + own);
            windows[i].y = own < rows ? windows[i].y : 1 << 30;
        }
        const index_t b_start = s->b_offset + share.batch * (index_t)s->b_batch +
                                (B_ALONG_TERMS ? (share.first_column + row) * (index_t)s->b_panel + along
                                               : share.first_column + along + row * (index_t)s->b_row);

        _Pragma("nounroll") for (uint k = share.first_k; k < share.end_k; k += 64) {
            Source a_sources[A_PASSES] = {{0}};
            uint channel;
            const Spot step = step_to(p, k + (A_ALONG_TERMS ? along : row), &channel);
            UNROLL for (uint pass = 0; pass < A_PASSES; ++pass) {
#if FOLDED
                const int x = windows[pass].x + channel;
                const int count = min(min((int)(p->channels - channel), (int)p->in_w - x), 8);
                a_sources[pass].first = windows[pass].index + step.index;
                a_sources[pass].count = windows[pass].y + step.y < p->in_h ? count : 0;
                a_sources[pass].skipped = clamp(-x, 0, 8);
#elif A_ALONG_TERMS
                const int count = A_ALIGNED ? 8 : min(p->channels - channel, 8u);
                a_sources[pass].first = windows[pass].index + step.index;
                const bool exists = ONE_TAP ? ((int)(row + 16 * pass) < rows) & (k + along < p->depth)
                                            : is_inside(p, windows[pass], step);
                a_sources[pass].count = exists ? count : 0;
#else
                a_sources[pass].first = windows[pass / 4].index + step.index + pass % 4 * 16 * (index_t)p->a.channel;
                a_sources[pass].count =
                    channel + pass % 4 * 16 < p->channels ? min(rows - (int)(along + pass / 4 * 64), 8) : 0;
#endif
            }
            Source b_sources[B_PASSES] = {{0}};
            UNROLL for (uint pass = 0; pass < B_PASSES; ++pass) {
#if B_ALONG_TERMS
                b_sources[pass].first = b_start + k + 16 * pass * (index_t)s->b_panel;
                b_sources[pass].count = (int)(row + 16 * pass) < columns ? min((int)(s->b_terms - k - along), 8) : 0;
#else
                const int own = along + pass / 4 * 64;
                b_sources[pass].first = b_start + pass / 4 * 64 + (k + pass % 4 * 16) * (index_t)s->b_row;
                const bool exists = (k + row + pass % 4 * 16 < s->b_terms) & (own < TILE_N);
                b_sources[pass].count = exists ? min(columns - own, 8) : 0;
#endif
            }

            const uint to = own_place + turn.stage * STAGE_BYTES;
            const uint filled = memory + FILLED_AT + 8 * turn.stage;
            await_phase(memory + EMPTIED_AT + 8 * turn.stage, turn.parity);
            if (HAS_BOXES && item == 0) {
                const uint slice = memory + turn.stage * STAGE_BYTES;
                expect_bytes(filled, A_BOXED * box_bytes(a_matrix, A_ALONG_TERMS, TILE_M) +
                                         B_BOXED * box_bytes(b_matrix, B_ALONG_TERMS, TILE_N));
                start_boxes(slice, maps, a_matrix, A_ALONG_TERMS, A_BOXED * TILE_M, share.first_row, k, share.batch,
                            filled);
                start_boxes(slice + A_BYTES, maps + 32, b_matrix, B_ALONG_TERMS, B_BOXED * TILE_N, share.first_column,
                            k, share.batch, filled);
            }
#if HAS_COPIES
            start_copies(to, a, a_sources, A_ALIGNED - A_BOXED ? A_PASSES : 0);
            start_copies(to + A_BYTES, b, b_sources, B_ALIGNED - B_BOXED ? B_PASSES : 0);
            arrive_after_copies(filled);
#endif
#if HAS_UNALIGNED
            copy_unaligned(to, &a_chunks, a_sources, A_ALIGNED ? 0 : A_PASSES);
            copy_unaligned(to + A_BYTES, &b_chunks, b_sources, B_ALIGNED ? 0 : B_PASSES);
            arrive(filled);
#endif
            next_turn(&turn, STAGES);
        }
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
}

INLINE void multiply_slice(float sums[PARTS][TILE_N / 8][4], uint a_slice, uint b_slice) {
    BEGIN_PRODUCTS();
    UNROLL for (uint step = 0; step < 4; ++step) {
        UNROLL for (uint part = 0; part < PARTS; ++part) {
            asm volatile(PRODUCT(TILE_N, "%[a], %[b], 1, 1, 1, %[a_across], %[b_across]")
                         : SUMS(TILE_N, "+f", sums[part])
                         : [a] "l"(descriptor(a_slice, part * 8192 + step * (A_ALONG_TERMS ? 32 : 2048))),
                           [b] "l"(descriptor(b_slice, step * (B_ALONG_TERMS ? 32 : 2048))),
                           [a_across] "n"(1 - A_ALONG_TERMS), [b_across] "n"(1 - B_ALONG_TERMS));
        }
    }
    END_PRODUCTS();
}

// Lane l loads the biases of columns 2 l and 2 l + 1 of each 64. They arrive while the tile is multiplied.
INLINE void load_biases(ushort biases[PANELS][2], const Product* p, global const bias_t* bias, Share share) {
    UNROLL for (uint i = 0; i < 2 * PANELS; ++i) {
        const uint column = share.first_column + i / 2 * 64 + get_local_id(0) % 32 * 2 + i % 2;
        const index_t from = p->bias_offset + (share.batch * p->batch_columns + column) * (index_t)p->bias_stride;
        biases[i / 2][i % 2] = p->has_bias && column < p->columns ? bias[from] : 0;
    }
}

INLINE void add_biases(float sums[PARTS][TILE_N / 8][4], const Product* p, ushort biases[PANELS][2]) {
    UNROLL for (uint j = 0; j < TILE_N / 8; ++j) {
        uint pair;
        asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;"
                     : "=r"(pair)
                     : "r"(biases[j / 8][0] | (uint)biases[j / 8][1] << 16),
                       "r"(j % 8 * 4 + (uint)get_local_id(0) % 4));
        UNROLL for (uint i = 0; i < 4 * PARTS; ++i) {
            sums[i / 4][j][i % 4] += decode(pair >> i % 2 * 16, p->dst_coding);
        }
    }
}

// Rounding keeps the order of numbers, so results may be clamped after it, two at a time.
INLINE uint clamped_pair(const Product* p, uint pair) {
    asm("max.NaN." PTX_TYPE "x2 %0, %0, %1; min.NaN." PTX_TYPE "x2 %0, %0, %2;"
        : "+r"(pair)
        : "r"(encode_pair(p->lowest, p->lowest)), "r"(encode_pair(p->highest, p->highest)));
    return pair;
}

// A barrier for the STORE_ITEMS work-items that write a block together: one warp, or one warp group.
INLINE void await_storers(uint warp_group) {
#if STORE_ITEMS == 32
    AWAIT_WARP();
#else
    asm volatile("bar.sync %0, 128;" ::"r"(warp_group + 1) : "memory");
#endif
}

// Writes a warp group's 64 rows through local memory, STORE_N columns at a time.
INLINE void store_part(float sums[TILE_N / 8][4], const Product* p, Share part, global stored_t* dst, uint results,
                       uint warp_group) {
    const uint item = get_local_id(0) % 128;
    const uint first_row = item / STORE_ITEMS * STORE_M;
    UNROLL for (uint first = 0; first < TILE_N; first += STORE_N) {
        await_storers(warp_group);
        UNROLL for (uint j = first / 8; j < min(first + STORE_N, (uint)TILE_N) / 8; j += 2) {
            uint pairs[4];
            UNROLL for (uint i = 0; i < 4; ++i) {
                pairs[i] = encode_pair(sums[j + i / 2][i % 2 * 2], sums[j + i / 2][i % 2 * 2 + 1]);
                pairs[i] = CLAMPS ? clamped_pair(p, pairs[i]) : pairs[i];
            }
            const uint slot = result_slot(item / 32 * 16 + item % 16, j - first / 8 + item % 32 / 16);
            asm volatile(HIDDEN("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};")
                         ::"r"(results + 16 * slot), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                         : "memory");
        }
        await_storers(warp_group);
        Share block = part;
        block.first_row += first_row;
        block.first_column += first;
        store_block(p, STORE_FORM, block, min(TILE_N - first, (uint)STORE_N),
                    LOCAL_AT(uint4, results + first_row * 2 * STORE_N), dst, item % STORE_ITEMS);
    }
}

INLINE void multiply_tiles(const Product* p, const Schedule* s, global const bias_t* bias, global stored_t* dst,
                           global float* workspace, uint memory, uint warp_group) {
    const uint item = get_local_id(0) % 128;
    Turn turn = {0, 0};
    for (uint number = get_group_id(0); number < s->shares; number += get_num_groups(0)) {
        Share share = banded_share(s, number, TILE_M, TILE_N);
        share.first_row += warp_group * PARTS * 64;
        ushort biases[PANELS][2];
        load_biases(biases, p, bias, share);
        if (STORE_FORM == UNALIGNED_ROWS && s->splits.value == 1) {
            prefetch_row_ends(p, share, PARTS * 64, TILE_N, dst, item, 128);
        }
        float sums[PARTS][TILE_N / 8][4] = {{{0}}};
        pin(sums[0], PARTS * TILE_N / 8);
        uint in_use = 0;
        _Pragma("nounroll") for (uint k = share.first_k; k < share.end_k; k += 64) {
            const uint slice = memory + turn.stage * STAGE_BYTES;
            await_phase(memory + FILLED_AT + 8 * turn.stage, turn.parity);
#if HAS_COPIES || HAS_UNALIGNED
            SHOW_TO_PRODUCTS();
#endif
            multiply_slice(sums, slice + warp_group * PARTS * 8192, slice + A_BYTES);
            AWAIT_PRODUCTS(1);
            if ((k > share.first_k) & (item % 32 == 0)) {
                arrive(in_use);
            }
            in_use = memory + EMPTIED_AT + 8 * turn.stage;
            next_turn(&turn, STAGES);
        }
        AWAIT_PRODUCTS(0);
        pin(sums[0], PARTS * TILE_N / 8);
        if (item % 32 == 0) {
            arrive(in_use);
        }

        if (s->splits.value == 1 && p->has_bias) {
            add_biases(sums, p, biases);
        }
        UNROLL for (uint part = 0; part < PARTS; ++part, share.first_row += 64) {
            if (s->splits.value > 1) {
                store_partial_sums(sums[part], TILE_N, p, s, share, item / 32 * 16, 0, workspace);
            } else if (share.first_row < p->rows) {
                store_part(sums[part], p, share, dst, memory + RESULTS_AT + warp_group * 128 * STORE_N, warp_group);
            }
        }
    }
}

kernel GROUP_OF(GROUP) void product_hopper(global const stored_t* restrict a, global const stored_t* restrict b,
                                           global const bias_t* restrict bias, global stored_t* restrict dst,
                                           global float* restrict workspace, Product p, Schedule s) {
    uint memory;
    LIMIT_REGISTERS(REGISTERS);
    TAKE_LOCAL_MEMORY(memory, EMPTIED_AT + 8 * STAGES);
    make_barriers(memory + FILLED_AT, STAGES, 128 * (HAS_COPIES + HAS_UNALIGNED) + HAS_BOXES, 4 * WARP_GROUPS, GROUP);
    const uint warp_group = warp_group_id();
    if (warp_group == WARP_GROUPS) {
#if FETCH_REGISTERS < REGISTERS
        SET_REGISTERS("dec", FETCH_REGISTERS);
#endif
        fetch_tiles(&p, &s, a, b, (global uint*)workspace, memory);
    } else {
#if FETCH_REGISTERS < REGISTERS
        SET_REGISTERS("inc", MULTIPLY_REGISTERS);
#endif
        multiply_tiles(&p, &s, bias, dst, workspace, memory, warp_group);
    }
}
