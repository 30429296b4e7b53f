// For any device, type and size. The 128 work-items form 16 bands of 8. Each band has EACH rows, and each of its items
// 8 of a block's keys and an eighth of the SLICE elements of the values that the work-group sums.

#define GROUP 128
#define EACH (ROWS / 16)
#define KEYS 64
// Elements of a head that are in local memory at one time. The pitches count float4, and keep reads in different banks.
#define DEPTH 32
#define PITCH (DEPTH / 4 + 1)
#define WEIGHT_PITCH (KEYS / 4 + 2)
#define QUADS (SLICE / 32)
#define VALUE_KEYS (2048 / SLICE)

// Gives each item the maxima or the sums of its band's rows.
INLINE void fold_band(float own[EACH], bool sums, local float* shared, uint band, uint column) {
    UNROLL for (uint i = 0; i < EACH; ++i) {
        shared[(band + 16 * i) * 8 + column] = own[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < EACH; ++i) {
        own[i] = shared[(band + 16 * i) * 8];
        UNROLL for (uint other = 1; other < 8; ++other) {
            const float term = shared[(band + 16 * i) * 8 + other];
            own[i] = sums ? own[i] + term : fmax(own[i], term);
        }
    }
}

kernel GROUP_OF(GROUP) void attention(TENSORS, Attention a) {
    // Queries and keys, and later the weights.
    local float4 operands[AT_LEAST((ROWS + KEYS) * PITCH, ROWS * WEIGHT_PITCH)];
    local float4 values[VALUE_KEYS * SLICE / 4];
    local float shared[ROWS * 8];
    local index_t q_starts[ROWS];
    const Work work = work_of(&a, get_group_id(0));
    const uint item = get_local_id(0);
    const uint band = item / 8;
    const uint column = item % 8;
    const index_t k_start = head_start(&a, K, work.sequence, work.kv_head);
    const index_t v_start = head_start(&a, V, work.sequence, work.kv_head);
    if (item < ROWS) {
        q_starts[item] = row_start(&a, &work, Q, work.first_row + item);
    }
    float4 results[EACH][QUADS];
    float largest[EACH], sums[EACH];
    UNROLL for (uint i = 0; i < EACH; ++i) {
        // Finite, so that a row that has met nothing but -infinity keeps a sum of 0.
        largest[i] = -FLT_MAX;
        sums[i] = 0;
        UNROLL for (uint j = 0; j < QUADS; ++j) {
            results[i][j] = 0;
        }
    }

    for (uint first = work.first_key; first < work.end_key; first += KEYS) {
        float scores[EACH][8] = {{0}};
        for (uint depth = 0; depth < a.head_dim; depth += DEPTH) {
            barrier(CLK_LOCAL_MEM_FENCE);
            const uint at = depth + item % DEPTH;
            local float* to = (local float*)(operands + item / DEPTH * PITCH) + item % DEPTH;
            UNROLL for (uint row = 0; row < ROWS; row += GROUP / DEPTH) {
                const index_t from = q_starts[row + item / DEPTH] + at * COLUMN_STEP(&a, Q);
                to[row * PITCH * 4] = at < a.head_dim ? element_at(q, from) : 0;
            }
            UNROLL for (uint row = 0; row < KEYS; row += GROUP / DEPTH) {
                const uint key = min(first + row + item / DEPTH, work.end_key - 1);
                const index_t from = k_start + key * ROW_STEP(&a, K) + at * COLUMN_STEP(&a, K);
                to[(ROWS + row) * PITCH * 4] = at < a.head_dim ? element_at(k, from) : 0;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint quad = 0; quad < DEPTH / 4; ++quad) {
                UNROLL for (uint j = 0; j < 8; ++j) {
                    const float4 y = operands[(ROWS + column + 8 * j) * PITCH + quad];
                    UNROLL for (uint i = 0; i < EACH; ++i) {
                        const float4 x = operands[(band + 16 * i) * PITCH + quad];
                        scores[i][j] = scores[i][j] + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
                    }
                }
            }
        }

        float tops[EACH];
        UNROLL for (uint i = 0; i < EACH; ++i) {
            const uint row = work.first_row + band + 16 * i;
            const uint end = min(keys_seen_by(&a, row), work.end_key);
            const index_t mask_start = row_start(&a, &work, MASK, row);
            tops[i] = largest[i];
            UNROLL for (uint j = 0; j < 8; ++j) {
                const uint key = first + column + 8 * j;
                const float added =
                    a.has_mask && key < end ? element_at(mask, mask_start + key * COLUMN_STEP(&a, MASK)) : 0;
                scores[i][j] = key < end ? scores[i][j] * a.scale + added : -INFINITY;
                tops[i] = fmax(tops[i], scores[i][j]);
            }
        }
        fold_band(tops, false, shared, band, column);
        UNROLL for (uint i = 0; i < EACH; ++i) {
            const float kept = power_of_e(largest[i] - tops[i]);
            largest[i] = tops[i];
            sums[i] *= kept;
            UNROLL for (uint j = 0; j < QUADS; ++j) {
                results[i][j] *= kept;
            }
            UNROLL for (uint j = 0; j < 8; ++j) {
                const float weight = power_of_e(scores[i][j] - tops[i]);
                ((local float*)(operands + (band + 16 * i) * WEIGHT_PITCH))[column + 8 * j] = weight;
                sums[i] += weight;
            }
        }

        for (uint part = 0; part < min(work.end_key - first, (uint)KEYS); part += VALUE_KEYS) {
            barrier(CLK_LOCAL_MEM_FENCE);
            const uint at = work.slice * SLICE + item % SLICE;
            UNROLL for (uint row = 0; row < VALUE_KEYS; row += GROUP / SLICE) {
                const uint key = first + part + row + item / SLICE;
                const index_t from = v_start + key * ROW_STEP(&a, V) + at * COLUMN_STEP(&a, V);
                ((local float*)values)[row * SLICE + item] =
                    key < work.end_key && at < a.v_head_dim ? element_at(v, from) : 0;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint quad = 0; quad < VALUE_KEYS / 4; ++quad) {
                UNROLL for (uint j = 0; j < QUADS; ++j) {
                    local const float4* y = values + quad * SLICE + column + 8 * j;
                    UNROLL for (uint i = 0; i < EACH; ++i) {
                        const float4 x = operands[(band + 16 * i) * WEIGHT_PITCH + part / 4 + quad];
                        results[i][j] = results[i][j] + x.x * y[0] + x.y * y[SLICE / 4] + x.z * y[2 * SLICE / 4] +
                                        x.w * y[3 * SLICE / 4];
                    }
                }
            }
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    fold_band(sums, true, shared, band, column);
    UNROLL for (uint i = 0; i < EACH; ++i) {
        const uint row = work.first_row + band + 16 * i;
        const index_t to = row_start(&a, &work, DST, row);
        const index_t partial = partial_start(&a, work.matrix, row, work.split);
        const float factor = reciprocal(sums[i]);
        UNROLL for (uint j = 0; j < QUADS * 4; ++j) {
            const uint at = work.slice * SLICE + j / 4 * 32 + column * 4 + j % 4;
            const float4 quad = results[i][j / 4];
            const float result = j % 4 == 0 ? quad.x : j % 4 == 1 ? quad.y : j % 4 == 2 ? quad.z : quad.w;
            if (row < a.rows && at < a.v_head_dim) {
                if (SPLIT) {
                    workspace[partial + at] = result;
                } else {
                    set_element(dst, to + at * COLUMN_STEP(&a, DST), result * factor);
                }
            }
        }
        if (SPLIT && row < a.rows && work.slice == 0 && column == 0) {
            workspace[partial + a.v_head_dim] = largest[i];
            workspace[partial + a.v_head_dim + 1] = sums[i];
        }
    }
}
