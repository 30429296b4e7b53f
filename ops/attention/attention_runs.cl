// For CPU devices. One work-item takes a tile, with a lane for each row, so the softmax never crosses lanes. A head has
// at most LENGTH elements.

#define VECTORS (ROWS / 16)
#define KEYS 48
#define STRIP 8

typedef union {
    float16 vectors[VECTORS];
    float at[ROWS];
} Rows;

// result[i] = result[i] * kept + the sum over terms of left(i, term) * right[term], for `count` rounded up to strips.
INLINE void multiply(Rows* result, const Rows* kept, const float* left, uint step, uint term_step, const Rows* right,
                     uint count, uint terms) {
    for (uint first = 0; first < count; first += STRIP) {
        float16 sums[STRIP][VECTORS];
        UNROLL for (uint i = 0; i < STRIP * VECTORS; ++i) {
            sums[i / VECTORS][i % VECTORS] =
                kept ? result[first + i / VECTORS].vectors[i % VECTORS] * kept->vectors[i % VECTORS] : (float16)0;
        }
        const float* elements = left + first * step;
        for (uint term = 0; term < terms; ++term, elements += term_step) {
            UNROLL for (uint i = 0; i < STRIP * VECTORS; ++i) {
                sums[i / VECTORS][i % VECTORS] += elements[i / VECTORS * step] * right[term].vectors[i % VECTORS];
            }
        }
        UNROLL for (uint i = 0; i < STRIP * VECTORS; ++i) {
            result[first + i / VECTORS].vectors[i % VECTORS] = sums[i / VECTORS][i % VECTORS];
        }
    }
}

// Rows of this many floats fall into different sets of the cache.
#define PITCH (LENGTH + 16)

// Keys or values as floats, with zeros up to whole strips.
INLINE void load_block(float* block, global const stored_t* tensor, index_t first, index_t row_step, index_t step,
                       uint keys, uint length) {
    const Coding none = {0};
    for (uint key = 0; key < (keys + STRIP - 1) / STRIP * STRIP; ++key, first += row_step, block += PITCH) {
        uint at = 0;
        for (; step == 1 && key < keys && at + 16 <= length; at += 16) {
            vstore16(decode(AS_PACKET(vload16(0, tensor + (first + at))), none), 0, block + at);
        }
        for (; at < (length + STRIP - 1) / STRIP * STRIP; ++at) {
            block[at] = key < keys && at < length ? element_at(tensor, first + at * step) : 0;
        }
    }
}

kernel void attention(TENSORS, Attention a) {
    const Work work = work_of(&a, get_global_id(0));
    Rows queries[LENGTH], results[LENGTH], scores[KEYS];
    float block[KEYS * PITCH] __attribute__((aligned(64)));
    Rows largest, sums, kept, spare_keys;
    const uint seen_by_all = keys_seen_by(&a, work.first_row);
    for (uint row = 0; row < ROWS; ++row) {
        const index_t first = row_start(&a, &work, Q, work.first_row + row);
        for (uint at = 0; at < a.head_dim; ++at) {
            queries[at].at[row] = element_at(q, first + at * COLUMN_STEP(&a, Q));
        }
        // Finite, so that a row that has met nothing but -infinity keeps a sum of 0.
        largest.at[row] = -FLT_MAX;
        sums.at[row] = 0;
        spare_keys.at[row] = keys_seen_by(&a, work.first_row + row) - seen_by_all;
    }
    for (uint first = 0; first < work.end_key; first += KEYS) {
        const uint keys = min(work.end_key - first, (uint)KEYS);
        load_block(block, k, head_start(&a, K, work.sequence, work.kv_head) + first * ROW_STEP(&a, K), ROW_STEP(&a, K),
                   COLUMN_STEP(&a, K), keys, a.head_dim);
        multiply(scores, 0, block, PITCH, 1, queries, keys, a.head_dim);
        Rows* added = (Rows*)block;
        for (uint row = 0; a.has_mask && row < ROWS; ++row) {
            const index_t start = row_start(&a, &work, MASK, work.first_row + row);
            for (uint key = 0; key < keys; ++key) {
                added[key].at[row] = element_at(mask, start + (first + key) * COLUMN_STEP(&a, MASK));
            }
        }
        for (uint i = 0; i < VECTORS; ++i) {
            float16 top = largest.vectors[i];
            for (uint key = 0; key < keys; ++key) {
                float16 score = scores[key].vectors[i] * a.scale + (a.has_mask ? added[key].vectors[i] : (float16)0);
                if (first + key >= seen_by_all) {
                    score = spare_keys.vectors[i] > (float)(first + key - seen_by_all) ? score : (float16)-INFINITY;
                }
                scores[key].vectors[i] = score;
                top = score > top ? score : top;
            }
            kept.vectors[i] = exponential(largest.vectors[i] - top);
            largest.vectors[i] = top;
            float16 sum = 0;
            for (uint key = 0; key < keys; ++key) {
                scores[key].vectors[i] = exponential(scores[key].vectors[i] - top);
                sum += scores[key].vectors[i];
            }
            sums.vectors[i] = sums.vectors[i] * kept.vectors[i] + sum;
        }
        load_block(block, v, head_start(&a, V, work.sequence, work.kv_head) + first * ROW_STEP(&a, V), ROW_STEP(&a, V),
                   COLUMN_STEP(&a, V), keys, a.v_head_dim);
        multiply(results, first > 0 ? &kept : 0, block, 1, PITCH, scores, a.v_head_dim, keys);
    }
    for (uint row = 0; row < min(a.rows - work.first_row, (uint)ROWS); ++row) {
        const index_t first = row_start(&a, &work, DST, work.first_row + row);
        const float factor = reciprocal(sums.at[row]);
        for (uint at = 0; at < a.v_head_dim; ++at) {
            set_element(dst, first + at * COLUMN_STEP(&a, DST), results[at].at[row] * factor);
        }
    }
}
