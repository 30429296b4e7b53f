// One row of f32 by a b in q4_0 or q8_0, on NVIDIA's tensor cores. This halves the instructions that product_thin.cl
// needs for each weight. The tensor cores multiply b's integers by the bf16 parts of a, and each block's scale is
// applied to its sum.
//
// A work-group takes TILE_N columns, whose blocks pass through a ring of STAGES rounds in local memory. In each round,
// each of its WARPS takes four blocks of every column. Columns start at aligned chunks and have a multiple of 8 blocks.

#define GROUP (32 * WARPS)
#define ROUND (128 * WARPS)
#define STRIPS (TILE_N / 16)
// Two blocks fill this many words. The first starts with its scale, so its integers straddle the words. The second's
// scale is the upper half of the middle word, and its integers are whole words.
#define PAIR_WORDS (BLOCK_BYTES / 2)
#define MIDDLE (PAIR_WORDS / 2)
#define ROUND_CHUNKS (WARPS * PAIR_WORDS / 2)
// In chunks. An odd pitch puts eight columns into different banks.
#define PITCH (ROUND_CHUNKS | 1)
#define STAGE_CHUNKS (TILE_N * PITCH)

// Past the last column, that one is fetched again. Past the last term, zeros arrive.
INLINE void fetch_round(local uint4* stage, const Product* p, const Schedule* s, global const uchar* b, Share share,
                        uint k) {
    const uint fetchers = GROUP / 16;
    const uint own = (uint)get_local_id(0) % fetchers;
    const uint line = (uint)get_local_id(0) / fetchers;
    const int chunks = ((int)p->channels - (int)k) / 256 * PAIR_WORDS;
    UNROLL for (uint strip = 0; strip < STRIPS; ++strip) {
        const uint column = min(share.first_column + 16 * strip + line, p->columns - 1);
        const index_t block = s->b_offset + share.batch * (index_t)s->b_batch + column * (index_t)s->b_panel + k / 32;
        global const uint4* from = (global const uint4*)(b + block * BLOCK_BYTES) + own;
        UNROLL for (uint first = 0; first < ROUND_CHUNKS; first += fetchers) {
            if ((first + fetchers <= ROUND_CHUNKS) | (first + own < ROUND_CHUNKS)) {
                start_copy(ADDRESS_OF(stage + (line * PITCH + own)) + 16 * (16 * strip * PITCH + first),
                           (global const stored_t*)(from + first), (int)(first + own) < chunks);
            }
        }
    }
}

// The four terms of a that meet one word of b, or the low or the high halves of its bytes. In the first block of a
// pair, the last two integers take the scale's place.
INLINE float4 load_terms(const Product* p, global const float* row, uint k) {
    const uint item = get_local_id(0);
    const uint run = BLOCK_BYTES - 2;
    const uint first = item * 4 % run - (item / 8 % 2 == 0 ? 2 : 0);
    float terms[4];
    UNROLL for (uint i = 0; i < 4; ++i) {
        const uint term = k + item * 4 / run * run + (first + i) % run;
        terms[i] = term < p->channels ? row[term * (index_t)p->a.channel] : 0;
    }
    return (float4)(terms[0], terms[1], terms[2], terms[3]);
}

// A warp's parts lie as [pair of blocks][part][block of the pair][lane % 4]. Each chunk is a lane's share of the right
// operand in the two products of a block.
INLINE void share_terms(local uint4* parts, float4 terms) {
    const uint lane = get_local_id(0) % 32;
    uint even[PARTS], odd[PARTS];
    split_pair(even, terms.x, terms.z);
    split_pair(odd, terms.y, terms.w);
    local uint2* own = (local uint2*)(parts + (lane / 16 * 8 * PARTS + lane / 8 % 2 * 4 + lane % 4)) + lane / 4 % 2;
    UNROLL for (uint part = 0; part < PARTS; ++part) {
        own[16 * part] = (uint2)(even[part], odd[part]);
    }
    AWAIT_WARP();
}

INLINE uint masked_into_128(uint word, uint mask) {
    uint pair;
    asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(pair) : "r"(word), "r"(mask), "r"(0x43004300));
    return pair;
}

// The integers at the bottom of a word's two halves, as bf16. From 128 to 256, the last bit of a bf16 is worth 1.
INLINE uint integers_in(uint word) {
    const uint raised = masked_into_128(word, BLOCK_BYTES == 18 ? 0x000f000f : 0x007f007f);
    // A q4_0 is stored plus 8. The sign bit of a q8_0 turns 128 into 256.
    const uint excess = BLOCK_BYTES == 18 ? 0x43084308 : masked_into_128(word, 0x00800080);
    uint pair;
    asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(pair) : "r"(excess), "r"(0xbf80bf80), "r"(raised));
    return pair;
}

INLINE uint bytes_of(uint low, uint high, uint selector) {
    uint bytes;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(selector));
    return bytes;
}

// The left operand of each product is 16 columns of b. The right one has the parts of a in its columns 0 to 2 for the
// first block, and in 4 to 6 for the second. So lanes 0 and 1 of every four get the first block's sums.
INLINE void add_pair(float sums[STRIPS][4], local const uint* words, local const uint4* parts) {
    const uint line = get_local_id(0) % 32 / 4;
    const uint own = get_local_id(0) % 4;
    uint4 right[2];
    UNROLL for (uint block = 0; block < 2; ++block) {
        const bool has_part = (line / 4 == block) & (line % 4 < PARTS);
        right[block] = has_part ? parts[line % 4 * 8 + line / 4 * 4 + own] : (uint4)0;
    }
    UNROLL for (uint strip = 0; strip < STRIPS; ++strip) {
        uint left[2][2][4];
        float scales[2];
        UNROLL for (uint i = 0; i < 2; ++i) {
            local const uint* pair = words + line * 4 * PITCH + (16 * strip + 8 * i) * 4 * PITCH;
            const uint first = pair[own];
            const uint other = pair[own == 1 ? 0 : MIDDLE];
            const ushort scale = bytes_of(first, other, own == 0 ? 0x10 : own == 1 ? 0x54 : 0x76);
            scales[i] = vload_half(0, (const half*)&scale);
            UNROLL for (uint block = 0; block < 2; ++block) {
                const uint low = block == 0 ? bytes_of(first, other, own == 0 ? 0x3254 : 0x3210) : (pair + own)[MIDDLE + 1];
                const uint high = BLOCK_BYTES == 18 ? low >> 4 : (pair + own)[block * (MIDDLE + 1) + 4];
                UNROLL for (uint odd = 0; odd < 2; ++odd) {
                    left[block][0][2 * odd + i] = integers_in(low >> 8 * odd);
                    left[block][1][2 * odd + i] = integers_in(high >> 8 * odd);
                }
            }
        }
        float of_pair[4] = {0, 0, 0, 0};
        UNROLL for (uint block = 0; block < 2; ++block) {
            const uint halves[2][2] = {{right[block].x, right[block].y}, {right[block].z, right[block].w}};
            multiply(of_pair, left[block][0], halves[0]);
            multiply(of_pair, left[block][1], halves[1]);
        }
        UNROLL for (uint i = 0; i < 4; ++i) {
            sums[strip][i] += of_pair[i] * scales[i / 2];
        }
    }
}

INLINE float sum_of_elements(const Product* p, global const float* row, global const uchar* blocks) {
    float sum = 0;
    for (uint k = 0; k < p->channels; ++k) {
        sum += row[k * (index_t)p->a.channel] * ELEMENT(blocks + k / 32 * BLOCK_BYTES, k % 32);
    }
    return sum;
}

kernel GROUP_OF(GROUP) void product_thin_tensor(global const float* restrict a, global const uchar* restrict b,
                                                global const float* restrict bias, global float* restrict dst,
                                                global float* restrict workspace, Product p, Schedule s) {
    local uint4 ring[STAGES * STAGE_CHUNKS] WHOLE_BANKS;
    local uint4 all_parts[WARPS * 16 * PARTS];
    const uint item = get_local_id(0);
    const Share share = share_of(&s, get_group_id(0), 1, TILE_N);
    global const float* row = a + window_of(&p, share.batch, share.first_row).index;
    local uint4* parts = all_parts + item / 32 * 16 * PARTS;

    UNROLL for (uint stage = 0; stage < STAGES - 1; ++stage) {
        fetch_round(ring + stage * STAGE_CHUNKS, &p, &s, b, share, stage * ROUND);
        END_COPIES();
    }
    float4 terms = load_terms(&p, row, 0);
    float sums[STRIPS][4] = {{0}};
    uint stage = 0;
    _Pragma("nounroll") for (uint k = 0; k < p.channels; k += ROUND) {
        AWAIT_COPIES(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint ahead = k + (STAGES - 1) * ROUND;
        if (ahead < p.channels) {
            fetch_round(ring + (stage == 0 ? STAGES - 1 : stage - 1) * STAGE_CHUNKS, &p, &s, b, share, ahead);
        }
        END_COPIES();
        share_terms(parts, terms);
        terms = load_terms(&p, row, k + ROUND);
        local const uint* words = (local const uint*)(ring + stage * STAGE_CHUNKS) + item / 32 * 2 * PAIR_WORDS;
        UNROLL for (uint pair = 0; pair < 2; ++pair) {
            add_pair(sums, words + pair * PAIR_WORDS, parts + pair * 8 * PARTS);
        }
        stage = stage == STAGES - 1 ? 0 : stage + 1;
    }

    // A column's sum is spread over four lanes of every warp.
    local float* shares = (local float*)ring;
    AWAIT_COPIES(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < 2 * STRIPS; ++i) {
        shares[item / 32 * 4 * TILE_N + 32 * i + item % 32] = sums[i / 2][i % 2 * 2] + sums[i / 2][i % 2 * 2 + 1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint column = share.first_column + item;
    if ((item < TILE_N) & (column < p.columns)) {
        float4 lanes = 0;
        UNROLL for (uint warp = 0; warp < WARPS; ++warp) {
            lanes += ((local const float4*)shares + item)[warp * TILE_N];
        }
        float sum = (lanes.x + lanes.y + lanes.z + lanes.w) / PART_SCALE;
        if (!isfinite(sum)) {
            const index_t block = s.b_offset + share.batch * (index_t)s.b_batch + column * (index_t)s.b_panel;
            sum = sum_of_elements(&p, row, b + block * BLOCK_BYTES);
        }
        dst[dst_row(&p, share.batch, share.first_row) + column * (index_t)p.dst.channel] =
            result_of(&p, sum, column_at(&p, bias, 0, share.batch, p.is_swapped ? share.first_row : column));
    }
}
