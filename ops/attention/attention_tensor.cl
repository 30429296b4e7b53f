// For 16-bit floats on NVIDIA's tensor cores, with sums in f32. Each warp has 16 rows. Lane l holds rows l / 4 and
// l / 4 + 8, and of every 8 scores or results the two from l % 4 * 2 on. The next block of KEYS keys is on its way
// while one is in use.
//
// STEPS     The length of queries and keys, in units of 16. That of the values is V_PANELS * 64. Both are rounded up.
// HOPPER    Four warps multiply together, straight from local memory. See ops/kernels/opencl/hopper.cl.
// ALIGNED   Every row of q, k, v and dst is made of aligned chunks of 8 elements.
// ADDS      Scores are scaled and masked before their maximum is taken. With 2, the mask is made of aligned pairs.

#define GROUP (2 * ROWS)
#define K_PANELS ((STEPS + 3) / 4)
#define Q_BYTES (ROWS * 128 * K_PANELS)
#define K_BYTES (KEYS * 128 * K_PANELS)
#define STAGE_BYTES (K_BYTES + KEYS * 128 * V_PANELS)
// Queries that are moved into registers need their place only until the second stage is filled.
#define Q_AT (HOPPER ? 2 * STAGE_BYTES : STAGE_BYTES)
#define LOCAL_BYTES AT_LEAST(AT_LEAST(Q_AT + Q_BYTES, 2 * STAGE_BYTES), ROWS * 128 * V_PANELS)

// A matrix in local memory is cut into panels of 64 columns. The chunks of a row are shuffled, so that the same chunk
// of eight successive rows lies in different banks.
INLINE uint chunk_at(uint rows, uint row, uint chunk) {
    return (chunk / 8 * rows + row) * 128 + (chunk % 8 ^ row % 8) * 16;
}

// Copies this work-item's chunk of each panel of a row. What lies past the row, or is not `wanted`, becomes zeros.
INLINE void start_row(uint to, uint rows, uint panels, global const stored_t* tensor, index_t first, index_t step,
                      uint length, bool wanted) {
    const uint own = get_local_id(0) % 8 * 8;
    UNROLL for (uint panel = 0; panel < panels; ++panel, to += rows * 128) {
        const uint column = own + panel * 64;
#if ALIGNED
        start_copy(to, tensor + (first + own) + panel * 64, wanted && column < length);
#else
        uint pairs[4] = {0};
        UNROLL for (uint i = 0; i < 8; ++i) {
            pairs[i / 2] |= wanted && column + i < length ? (uint)tensor[first + (column + i) * step] << i % 2 * 16 : 0;
        }
        asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(to), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]),
                     "r"(pairs[3])
                     : "memory");
#endif
    }
}

INLINE void start_block(uint stage, global const stored_t* k, global const stored_t* v, const Attention* a,
                        const Work* work, uint first) {
    const uint item = get_local_id(0);
    const uint to = stage + chunk_at(KEYS, item / 8, item % 8);
    UNROLL for (uint row = 0; row < KEYS; row += GROUP / 8) {
        const uint key = first + row + item / 8;
        start_row(to + row * 128, KEYS, K_PANELS, k,
                  head_start(a, K, work->sequence, work->kv_head) + key * ROW_STEP(a, K), COLUMN_STEP(a, K),
                  a->head_dim, key < work->end_key);
        start_row(to + row * 128 + K_BYTES, KEYS, V_PANELS, v,
                  head_start(a, V, work->sequence, work->kv_head) + key * ROW_STEP(a, V), COLUMN_STEP(a, V),
                  a->v_head_dim, key < work->end_key);
    }
}

INLINE void await_copies(void) {
    asm volatile("cp.async.wait_all;" ::: "memory");
#if HOPPER
    SHOW_TO_PRODUCTS();
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
}

#if HOPPER
INLINE void await_products(float sums[][4], uint count) {
    END_PRODUCTS();
    AWAIT_PRODUCTS(0);
    pin(sums, count);
}

INLINE void take_scores(float scores[KEYS / 8][4], uint queries, uint keys) {
    BEGIN_PRODUCTS();
    UNROLL for (uint step = 0; step < STEPS; ++step) {
        UNROLL for (uint part = 0; part < KEYS / 64; ++part) {
            const ulong left = descriptor(queries, step / 4 * ROWS * 128 + step % 4 * 32);
            const ulong right = descriptor(keys, (step / 4 * KEYS + part * 64) * 128 + step % 4 * 32);
            if (step == 0) {
                asm volatile(PRODUCT(64, "%32, %33, 0, 1, 1, 0, 0")
                             : SUMS(64, "=f", (scores + 8 * part)) : "l"(left), "l"(right));
            } else {
                asm volatile(PRODUCT(64, "%32, %33, 1, 1, 1, 0, 0")
                             : SUMS(64, "+f", (scores + 8 * part)) : "l"(left), "l"(right));
            }
        }
    }
    await_products(scores, KEYS / 8);
}

INLINE void add_values(float results[V_PANELS * 8][4], uint weights[KEYS / 16][4], uint values) {
    pin(results, V_PANELS * 8);
    UNROLL for (uint step = 0; step < KEYS / 16; ++step) {
        asm volatile("" : FOUR("+r", weights, step)::"memory");
    }
    BEGIN_PRODUCTS();
    UNROLL for (uint step = 0; step < KEYS / 16; ++step) {
        UNROLL for (uint panel = 0; panel < V_PANELS; ++panel) {
            asm volatile(PRODUCT(64, "{%32, %33, %34, %35}, %36, 1, 1, 1, 1")
                         : SUMS(64, "+f", (results + 8 * panel))
                         : FOUR("r", weights, step), "l"(descriptor(values, (panel * KEYS + step * 16) * 128)));
        }
    }
    await_products(results, V_PANELS * 8);
}
#else
INLINE void take_scores(float scores[KEYS / 8][4], uint queries[STEPS][4], uint keys) {
    const uint lane = get_local_id(0) % 32;
    UNROLL for (uint i = 0; i < KEYS / 2; ++i) {
        scores[i / 4][i % 4] = 0;
    }
    UNROLL for (uint step = 0; step < STEPS; ++step) {
        UNROLL for (uint j = 0; j < KEYS / 16; ++j) {
            uint right[4];
            read_matrices(right, keys + chunk_at(KEYS, lane % 8 + lane / 16 * 8, 2 * step + lane / 8 % 2) + j * 2048);
            multiply(scores[2 * j], queries[step], right);
            multiply(scores[2 * j + 1], queries[step], right + 2);
        }
    }
}

INLINE void add_values(float results[V_PANELS * 8][4], uint weights[KEYS / 16][4], uint values) {
    const uint lane = get_local_id(0) % 32;
    UNROLL for (uint step = 0; step < KEYS / 16; ++step) {
        UNROLL for (uint j = 0; j < V_PANELS * 4; ++j) {
            uint right[4];
            read_transposed(right, values + chunk_at(KEYS, lane % 16, 2 * j + lane / 16) + step * 2048);
            multiply(results[2 * j], weights[step], right);
            multiply(results[2 * j + 1], weights[step], right + 2);
        }
    }
}
#endif

// Over the four lanes that share a row.
INLINE float fold_row(float own, bool sums) {
    UNROLL for (uint distance = 1; distance <= 2; ++distance) {
        float other;
        asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;" : "=f"(other) : "f"(own), "r"(distance));
        own = sums ? own + other : fmax(own, other);
    }
    return own;
}

INLINE void add_mask(float scores[KEYS / 8][4], global const stored_t* mask, const Attention* a, const Work* work,
                     uint own_row, uint own_key) {
    UNROLL for (uint i = 0; i < 2; ++i) {
        const index_t start = row_start(a, work, MASK, own_row + 8 * i);
        UNROLL for (uint j = 0; j < KEYS / 8; ++j) {
            const uint key = own_key + 8 * j;
            uint pair = 0;
            if (ADDS == 2) {
                pair = key < a->kv_len ? ((global const uint*)(mask + (start + own_key)))[4 * j] : 0;
            } else if (a->has_mask) {
                pair = mask[start + min(key, a->kv_len - 1) * COLUMN_STEP(a, MASK)] |
                       (uint)mask[start + min(key + 1, a->kv_len - 1) * COLUMN_STEP(a, MASK)] << 16;
            }
#if defined(F16)
            const float2 added = vload_half2(0, (const half*)&pair);
#else
            const float2 added = (float2)(as_float(pair << 16), as_float(pair & 0xffff0000));
#endif
            scores[j][2 * i] = scores[j][2 * i] * a->scale + added.x;
            scores[j][2 * i + 1] = scores[j][2 * i + 1] * a->scale + added.y;
        }
    }
}

// Turns the scores of the lane's row `i` into powers of `factor` times their distance from the largest so far. Gives
// the factor for what was summed before.
INLINE float weigh(float scores[KEYS / 8][4], uint i, float factor, float* largest, float* sum) {
    float top = *largest;
    UNROLL for (uint j = 0; j < KEYS / 8; ++j) {
        top = fmax(top, fmax(scores[j][2 * i], scores[j][2 * i + 1]));
    }
    top = fold_row(top, false);
    const float kept = flushed_power((*largest - top) * factor);
    *largest = top;
    // Scaling first saves an instruction for each score, but the rounding of a huge maximum would ruin the powers.
    float offset = top * factor;
    if (fabs(offset) > 1024) {
        offset = 0;
        UNROLL for (uint j = 0; j < KEYS / 4; ++j) {
            asm volatile("sub.f32 %0, %0, %1;" : "+f"(scores[j / 2][2 * i + j % 2]) : "f"(top));
        }
    }
    *sum *= kept;
    UNROLL for (uint j = 0; j < KEYS / 4; ++j) {
        float* score = &scores[j / 2][2 * i + j % 2];
        *score = flushed_power(fma(*score, factor, -offset));
        *sum += *score;
    }
    return kept;
}

// Through local memory, so that whole chunks are written.
INLINE void store_results(global stored_t* dst, const Attention* a, const Work* work, float results[V_PANELS * 8][4],
                          const float sums[2], uint memory) {
    const uint item = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < 2; ++i) {
        const float factor = reciprocal(sums[i]);
        UNROLL for (uint j = 0; j < V_PANELS * 8; ++j) {
            const uint to = memory + chunk_at(ROWS, item / 32 * 16 + item % 32 / 4, j) + i * 1024 + item % 4 * 4;
            asm volatile("st.shared.b32 [%0], %1;" ::"r"(to),
                         "r"(encode_pair(results[j][2 * i] * factor, results[j][2 * i + 1] * factor))
                         : "memory");
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint pass = 0; pass < 4; ++pass) {
        const uint row = item / 8 + pass * (GROUP / 8);
        const index_t start = row_start(a, work, DST, work->first_row + row);
        UNROLL for (uint panel = 0; panel < V_PANELS; ++panel) {
            const uint column = panel * 64 + item % 8 * 8;
            uint pairs[4];
            asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                         : "r"(memory + chunk_at(ROWS, row, item % 8) + panel * ROWS * 128)
                         : "memory");
            UNROLL for (uint i = 0; i < (ALIGNED ? 1 : 8); ++i) {
                if (work->first_row + row < a->rows && column + i < a->v_head_dim) {
                    if (ALIGNED) {
                        *(global uint4*)(dst + (start + column)) = (uint4)(pairs[0], pairs[1], pairs[2], pairs[3]);
                    } else {
                        dst[start + (column + i) * COLUMN_STEP(a, DST)] = pairs[i / 2] >> i % 2 * 16;
                    }
                }
            }
        }
    }
}

kernel GROUP_OF(GROUP) void attention(TENSORS, Attention a) {
    const uint item = get_local_id(0);
    const uint lane = item % 32;
#if HOPPER
    uint memory;
    LIMIT_REGISTERS(REGISTERS);
    TAKE_LOCAL_MEMORY(memory, LOCAL_BYTES);
    const uint queries = memory + Q_AT + warp_group_id() * 64 * 128;
#else
    local uint4 chunks[LOCAL_BYTES / 16] WHOLE_BANKS;
    const uint memory = ADDRESS_OF(chunks);
#endif
    const Work work = work_of(&a, get_group_id(0));
    UNROLL for (uint pass = 0; pass < 4; ++pass) {
        const uint row = item / 8 + pass * (GROUP / 8);
        start_row(memory + Q_AT + chunk_at(ROWS, row, item % 8), ROWS, K_PANELS, q,
                  row_start(&a, &work, Q, work.first_row + row), COLUMN_STEP(&a, Q), a.head_dim, true);
    }
    start_block(memory, k, v, &a, &work, work.first_key);
#if !HOPPER
    await_copies();
    uint queries[STEPS][4];
    UNROLL for (uint step = 0; step < STEPS; ++step) {
        read_matrices(queries[step], memory + Q_AT + chunk_at(ROWS, item / 32 * 16 + lane % 16, 2 * step + lane / 16));
    }
#endif

    const uint own_row = work.first_row + item / 32 * 16 + lane / 4;
    const uint seen_by_all = min(keys_seen_by(&a, work.first_row), work.end_key);
    const float scale = ADDS ? 1 : a.scale;
    float results[V_PANELS * 8][4] = {{0}};
    // Finite, so that a row that has met nothing but -infinity keeps a sum of 0.
    float largest[2] = {-FLT_MAX, -FLT_MAX};
    float sums[2] = {0, 0};
    uint stage = 0;
    _Pragma("nounroll") for (uint first = work.first_key; first < work.end_key; first += KEYS) {
        await_copies();
        if (first + KEYS < work.end_key) {
            start_block(memory + (stage ^ STAGE_BYTES), k, v, &a, &work, first + KEYS);
        }
        float scores[KEYS / 8][4];
        take_scores(scores, queries, memory + stage);
        if (ADDS) {
            add_mask(scores, mask, &a, &work, own_row, first + lane % 4 * 2);
        }
        if (first + KEYS > seen_by_all) {
            UNROLL for (uint i = 0; i < 2; ++i) {
                const int seen = min(keys_seen_by(&a, own_row + 8 * i), work.end_key) - (first + lane % 4 * 2);
                UNROLL for (int j = 0; j < KEYS / 4; ++j) {
                    float* score = &scores[j / 2][2 * i + j % 2];
                    *score = j / 2 * 8 + j % 2 < seen ? *score : -INFINITY;
                }
            }
        }
        UNROLL for (uint i = 0; i < 2; ++i) {
            const float kept = weigh(scores, i, scale * M_LOG2E_F, &largest[i], &sums[i]);
            UNROLL for (uint j = 0; j < V_PANELS * 16; ++j) {
                results[j / 2][2 * i + j % 2] *= kept;
            }
        }
        uint weights[KEYS / 16][4];
        UNROLL for (uint j = 0; j < KEYS / 4; ++j) {
            weights[j / 4][j % 4] = encode_pair(scores[j / 2][j % 2 * 2], scores[j / 2][j % 2 * 2 + 1]);
        }
        add_values(results, weights, memory + stage + K_BYTES);
        stage ^= STAGE_BYTES;
    }

    // A split that no row sees has not waited for its copies.
    asm volatile("cp.async.wait_all;" ::: "memory");
    UNROLL for (uint i = 0; i < 2; ++i) {
        sums[i] = fold_row(sums[i], true);
    }
#if SPLIT
    UNROLL for (uint i = 0; i < 2; ++i) {
        if (own_row + 8 * i < a.rows) {
            global float* partial = workspace + partial_start(&a, work.matrix, own_row + 8 * i, work.split);
            UNROLL for (uint j = 0; j < V_PANELS * 16; ++j) {
                const uint column = j / 2 * 8 + j % 2 + lane % 4 * 2;
                if (column < a.v_head_dim) {
                    partial[column] = results[j / 2][2 * i + j % 2];
                }
            }
            if (lane % 4 == 0) {
                partial[a.v_head_dim] = sums[i] == 0 ? -FLT_MAX : largest[i] * scale;
                partial[a.v_head_dim + 1] = sums[i];
            }
        }
    }
#else
    store_results(dst, &a, &work, results, sums, memory);
#endif
}
