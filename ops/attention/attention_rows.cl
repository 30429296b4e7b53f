// For a device with no room for attention_tiles.cl. It needs no local memory, and takes work-groups of any size. Each
// work-item has one row, and SLICE elements of the values.

#define KEYS 8

kernel void attention(TENSORS, Attention a) {
    const Work work = work_of(&a, get_group_id(0));
    const uint row = work.first_row + get_local_id(0);
    if (row >= a.rows) {
        return;
    }
    const index_t q_start = row_start(&a, &work, Q, row);
    const index_t mask_start = row_start(&a, &work, MASK, row);
    const index_t k_start = head_start(&a, K, work.sequence, work.kv_head);
    const uint first_column = work.slice * SLICE;
    const uint columns = min(a.v_head_dim - first_column, (uint)SLICE);
    const index_t v_start = head_start(&a, V, work.sequence, work.kv_head) + first_column * COLUMN_STEP(&a, V);
    const uint end = min(keys_seen_by(&a, row), work.end_key);
    float results[SLICE] = {0};
    // Finite, so that a row that has met nothing but -infinity keeps a sum of 0.
    float largest = -FLT_MAX;
    float sum = 0;

    for (uint first = work.first_key; first < end; first += KEYS) {
        const uint keys = min(end - first, (uint)KEYS);
        float scores[KEYS];
        float top = largest;
        for (uint key = 0; key < keys; ++key) {
            const index_t from = k_start + (first + key) * ROW_STEP(&a, K);
            float score = 0;
            for (uint at = 0; at < a.head_dim; ++at) {
                const float query = element_at(q, q_start + at * COLUMN_STEP(&a, Q));
                score += query * element_at(k, from + at * COLUMN_STEP(&a, K));
            }
            const float added = a.has_mask ? element_at(mask, mask_start + (first + key) * COLUMN_STEP(&a, MASK)) : 0;
            scores[key] = score * a.scale + added;
            top = fmax(top, scores[key]);
        }
        const float kept = power_of_e(largest - top);
        largest = top;
        sum *= kept;
        for (uint at = 0; at < columns; ++at) {
            results[at] *= kept;
        }
        for (uint key = 0; key < keys; ++key) {
            const index_t from = v_start + (first + key) * ROW_STEP(&a, V);
            const float weight = power_of_e(scores[key] - top);
            sum += weight;
            for (uint at = 0; at < columns; ++at) {
                results[at] += weight * element_at(v, from + at * COLUMN_STEP(&a, V));
            }
        }
    }

    const index_t to = row_start(&a, &work, DST, row);
    const index_t partial = partial_start(&a, work.matrix, row, work.split);
    for (uint at = 0; at < columns; ++at) {
        if (SPLIT) {
            workspace[partial + first_column + at] = results[at];
        } else {
            set_element(dst, to + (first_column + at) * COLUMN_STEP(&a, DST), results[at] * reciprocal(sum));
        }
    }
    if (SPLIT && work.slice == 0) {
        workspace[partial + a.v_head_dim] = largest;
        workspace[partial + a.v_head_dim + 1] = sum;
    }
}
