// A row of f32 by constant weights in q4_0 or q8_0, on NVIDIA's tensor cores. It needs half as many instructions for
// each weight as product_thin.cl. The tensor cores multiply b's integers by the bf16 parts of a, and each block's scale
// is applied to its sum.
//
// b is packed in strips of 16 columns. A work-group takes one, and its WARPS take turns at steps of eight blocks.
// A block's integers fill BLOCK_CHUNKS chunks of 16 bytes.

#define STEP_TERMS 256
#define PAIRS 4
// b lies as [batch][strip][step]. A step lies as [pair of blocks][chunk of a block][lane], followed by the scales.
#define SCALES_AT (32 * PAIRS * BLOCK_CHUNKS)
#define STEP_CHUNKS (SCALES_AT + 16)

// Zero for a block that does not exist.
INLINE uint half_word(const Product* p, global const ushort* b, uint batch, uint column, uint block, uint at) {
    const index_t item = p->b.offset + batch * (index_t)p->b.batch + column * (index_t)p->b.image +
                         block * (index_t)p->b.channel;
    return column < p->columns && 32 * block < p->channels ? b[item * (1 + 8 * BLOCK_CHUNKS) + at] : 0;
}

// Lane l gets word l % 4 of each chunk, for columns l / 4 and l / 4 + 8 and for both blocks of a pair. It gets those
// columns' scales for block l / 2 % 2 of each pair.
kernel void pack_blocks(global const ushort* restrict b, global uint4* restrict workspace, Product p, Divisor steps,
                        Divisor strips) {
    uint batch = get_global_id(0) / STEP_CHUNKS;
    const uint chunk = get_global_id(0) % STEP_CHUNKS;
    const uint first_block = 2 * PAIRS * take_digit(&batch, steps);
    const uint first_column = 16 * take_digit(&batch, strips);
    if (batch >= p.batches) {
        return;
    }
    uint words[4];
    UNROLL for (uint i = 0; i < 4; ++i) {
        if (chunk < SCALES_AT) {
            const uint column = first_column + chunk % 32 / 4 + i % 2 * 8;
            const uint block = first_block + chunk / (32 * BLOCK_CHUNKS) * 2 + i / 2;
            const uint at = 1 + chunk / 32 % BLOCK_CHUNKS * 8 + chunk % 4 * 2;
            words[i] = half_word(&p, b, batch, column, block, at) |
                       half_word(&p, b, batch, column, block, at + 1) << 16;
        } else {
            const uint column = first_column + chunk % 16 / 2;
            const uint block = first_block + 2 * i + chunk % 2;
            words[i] = half_word(&p, b, batch, column, block, 0) | half_word(&p, b, batch, column + 8, block, 0) << 16;
        }
    }
    workspace[get_global_id(0)] = (uint4)(words[0], words[1], words[2], words[3]);
}

// A warp's parts of a lie as [pair of blocks][slot][lane % 4]. The slots are the parts of both blocks, and then zeros.
#define ZERO_SLOT (2 * PARTS)
#define PAIR_CHUNKS (4 * ZERO_SLOT + 4)

// A lane has four terms of each half of a block.
INLINE void load_terms(float4 terms[2], const Product* p, global const float* row, uint step) {
    const uint lane = get_local_id(0) % 32;
    UNROLL for (uint i = 0; i < 2; ++i) {
        const uint k = step * STEP_TERMS + lane / 4 * 32 + lane % 4 * 4 + 16 * i;
        terms[i] = load_quad(row, k * (index_t)p->a.channel, p->a.channel, 4, k < p->channels, A_ALIGNED, p->a_coding);
    }
}

INLINE void share_terms(local uint4* parts, const float4 terms[2]) {
    const uint lane = get_local_id(0) % 32;
    uint pairs[4][PARTS];
    UNROLL for (uint i = 0; i < 2; ++i) {
        split_pair(pairs[2 * i], terms[i].x, terms[i].z);
        split_pair(pairs[2 * i + 1], terms[i].y, terms[i].w);
    }
    AWAIT_WARP();
    UNROLL for (uint part = 0; part < PARTS; ++part) {
        (parts + (lane / 8 * PAIR_CHUNKS + lane / 4 % 2 * 4 * PARTS + lane % 4))[4 * part] =
            (uint4)(pairs[0][part], pairs[1][part], pairs[2][part], pairs[3][part]);
    }
    AWAIT_WARP();
}

// (word & mask) | two bf16 of 128, in one instruction.
INLINE uint masked_into_128(uint word, uint mask) {
    uint pair;
    asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(pair) : "r"(word), "r"(mask), "r"(0x43004300));
    return pair;
}

// The integers at the bottom of a word's two halves, as bf16. From 128 to 256, the last bit of a bf16 is worth 1.
INLINE uint integers_in(uint word) {
    const uint raised = masked_into_128(word, BLOCK_CHUNKS == 1 ? 0x000f000f : 0x007f007f);
    // A q4_0 is stored plus 8. The sign bit of a q8_0 turns 128 into 256.
    const uint excess = BLOCK_CHUNKS == 1 ? 0x43084308 : masked_into_128(word, 0x00800080);
    uint pair;
    asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(pair) : "r"(excess), "r"(0xbf80bf80), "r"(raised));
    return pair;
}

INLINE uint word_of(uint4 chunk, uint i) {
    return i == 0 ? chunk.x : i == 1 ? chunk.y : i == 2 ? chunk.z : chunk.w;
}

// The right operand has the parts of a in its columns 0 to 2 for the first block, and in 4 to 6 for the second. So the
// two blocks' sums stay apart, in different lanes. A block has two sides of 16 terms. In q4_0 they share their bytes.
INLINE void add_pair(float sums[4], const uint4 integers[BLOCK_CHUNKS], uint scales, const uint4 right[2]) {
    float of_pair[4] = {0, 0, 0, 0};
    UNROLL for (uint block = 0; block < 2; ++block) {
        UNROLL for (uint side = 0; side < 2; ++side) {
            uint left[4];
            UNROLL for (uint i = 0; i < 4; ++i) {
                const uint word = word_of(integers[side % BLOCK_CHUNKS], 2 * block + i % 2);
                left[i] = integers_in(word >> (i / 2 * 8 + side / BLOCK_CHUNKS * 4));
            }
            const uint terms[2] = {word_of(right[block], 2 * side), word_of(right[block], 2 * side + 1)};
            multiply(of_pair, left, terms);
        }
    }
    UNROLL for (uint i = 0; i < 4; ++i) {
        const ushort scale = scales >> i / 2 * 16;
        sums[i] += of_pair[i] * vload_half(0, (const half*)&scale);
    }
}

INLINE float sum_of_elements(const Product* p, global const float* row, global const uint4* strip, uint column) {
    float sum = 0;
    _Pragma("nounroll") for (uint k = 0; k < p->channels; ++k) {
        global const uint4* step = strip + k / STEP_TERMS * STEP_CHUNKS;
        const uint pair = k / 64 % PAIRS;
        const uint block = k / 32 % 2;
        const uint side = k / 16 % 2;
        const uint lane = column % 8 * 4 + k / 4 % 4;
        global const uint* words = (global const uint*)(step + (pair * BLOCK_CHUNKS + side % BLOCK_CHUNKS) * 32 + lane);
        global const half* scales = (global const half*)(step + SCALES_AT + column % 8 * 2 + block);
        const uint word = words[2 * block + column / 8] >> (k % 4 * 8 + side / BLOCK_CHUNKS * 4);
        const float scale = vload_half(2 * pair + column / 8, scales);
        sum += row[k * (index_t)p->a.channel] * (scale * as_float(integers_in(word) << 16));
    }
    return sum;
}

INLINE void add_step(float sums[4], const Product* p, global const float* row, global const uint4* strip, uint step,
                     local uint4* parts) {
    const uint lane = get_local_id(0) % 32;
    global const uint4* from = strip + step * STEP_CHUNKS;
    float4 terms[2];
    load_terms(terms, p, row, step);
    const uint4 scales = from[SCALES_AT + lane / 2];
    uint4 integers[PAIRS * BLOCK_CHUNKS];
    UNROLL for (uint i = 0; i < PAIRS * BLOCK_CHUNKS; ++i) {
        integers[i] = (from + lane)[32 * i];
    }
    // The warp's next step goes to the cache meanwhile. Holding it in registers would leave room for fewer warps.
    UNROLL for (uint first = 0; first < STEP_CHUNKS; first += 256) {
        if (((step + WARPS) * STEP_TERMS < p->channels) & (first + 8 * lane < STEP_CHUNKS)) {
            asm volatile("prefetch.global.L2 [%0];" ::"l"(from + WARPS * STEP_CHUNKS + first + 8 * lane));
        }
    }
    share_terms(parts, terms);
    UNROLL for (uint pair = 0; pair < PAIRS; ++pair) {
        uint4 right[2];
        UNROLL for (uint block = 0; block < 2; ++block) {
            const bool has_part = (lane / 16 == block) & (lane / 4 % 4 < PARTS);
            const uint slot = has_part ? block * PARTS + lane / 4 % 4 : ZERO_SLOT;
            right[block] = (parts + (4 * slot + lane % 4))[pair * PAIR_CHUNKS];
        }
        add_pair(sums, integers + pair * BLOCK_CHUNKS, word_of(scales, pair), right);
    }
}

kernel GROUP_OF(32 * WARPS) void product_thin_tensor(global const float* restrict a, global const uint4* restrict b,
                                                     global const float* restrict bias, global float* restrict dst,
                                                     global float* workspace, Product p, Schedule s) {
    local uint4 parts[WARPS][PAIRS * PAIR_CHUNKS];
    local float4 warp_sums[WARPS][16];
    const uint item = get_local_id(0);
    const uint warp = item / 32;
    const uint lane = item % 32;
    const Share share = share_of(&s, get_group_id(0), 1, 16);
    const uint steps = s.padded_depth / STEP_TERMS;
    global const float* row = a + window_of(&p, share.batch, share.first_row).index;
    global const uint4* strip =
        b + (share.batch * s.column_tiles.value + share.first_column / 16) * (index_t)steps * STEP_CHUNKS;
    const uint column = share.first_column + item;
    const Column of_column = column_at(&p, bias, 0, share.batch, min(column, p.columns - 1));

    parts[warp][lane / 4 % PAIRS * PAIR_CHUNKS + 4 * ZERO_SLOT + lane % 4] = 0;
    float sums[4] = {0, 0, 0, 0};
    _Pragma("nounroll") for (uint step = warp; step < steps; step += WARPS) {
        add_step(sums, &p, row, strip, step, parts[warp]);
    }

    // A column's sum is spread over four lanes of every warp.
    ((local float*)warp_sums[warp])[lane] = sums[0] + sums[1];
    ((local float*)warp_sums[warp])[32 + lane] = sums[2] + sums[3];
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((item < 16) & (column < p.columns)) {
        float4 lanes = 0;
        UNROLL for (uint other = 0; other < WARPS; ++other) {
            lanes += warp_sums[other][item];
        }
        const float sum = (lanes.x + lanes.y + lanes.z + lanes.w) * (1 / PART_SCALE);
        dst[dst_row(&p, share.batch, share.first_row) + column * (index_t)p.dst.channel] =
            result_of(&p, isfinite(sum) ? sum : sum_of_elements(&p, row, strip, item), of_column);
    }
}
