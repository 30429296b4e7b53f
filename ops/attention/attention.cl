// What the kernels of attention share. The host's side is ops/attention/opencl.cpp.
//
// The rows of a head of keys are its queries, with all the heads that share it side by side for each position. A
// work-group takes a tile of ROWS rows. It goes through its keys in blocks, and keeps each row's largest score so far
// and the sums relative to that. Where there are few tiles, the keys are split between several, and `join_splits` ends
// the work.

enum { Q, K, V, MASK, DST };

typedef struct {
    // For each tensor: the offset, and the strides of its four axes.
    long places[5][5];
    Divisor group, kv_heads, section, tiles, splits, slices;
    uint rows, kv_len, head_dim, v_head_dim, diagonal, split_keys, has_mask;
    float scale;
} Attention;

#define TENSORS                                                                                             \
    global const stored_t *restrict q, global const stored_t *restrict k, global const stored_t *restrict v, \
        global const stored_t *restrict mask, global stored_t *restrict dst, global float *restrict workspace

#define ROW_STEP(a, tensor) ((index_t)(a)->places[tensor][3])
#define COLUMN_STEP(a, tensor) ((index_t)(a)->places[tensor][4])

typedef struct {
    // `matrix` counts the heads of keys through all sequences.
    uint matrix, sequence, kv_head, first_row, split, slice, first_key, end_key;
} Work;

INLINE uint keys_seen_by(const Attention* a, uint row) {
    return min(quotient(min(row, a->rows - 1), a->group) + a->diagonal + 1, a->kv_len);
}

// A section is as many heads of keys as stay in the cache together. Its last tiles start first, since a causal mask
// leaves them the most work.
INLINE Work work_of(const Attention* a, uint index) {
    Work work;
    work.slice = take_digit(&index, a->slices);
    work.split = take_digit(&index, a->splits);
    const uint in_section = take_digit(&index, a->section);
    work.first_row = (a->tiles.value - 1 - take_digit(&index, a->tiles)) * ROWS;
    work.matrix = work.sequence = index * a->section.value + in_section;
    work.kv_head = take_digit(&work.sequence, a->kv_heads);
    work.first_key = work.split * a->split_keys;
    work.end_key = min(work.first_key + a->split_keys, keys_seen_by(a, work.first_row + ROWS - 1));
    return work;
}

INLINE index_t head_start(const Attention* a, uint tensor, uint sequence, uint head) {
    return (index_t)a->places[tensor][0] + sequence * (index_t)a->places[tensor][1] +
           head * (index_t)a->places[tensor][2];
}

// In Q, MASK or DST. A row past the last one stands for the last.
INLINE index_t row_start(const Attention* a, const Work* work, uint tensor, uint row) {
    uint query = min(row, a->rows - 1);
    const uint head = work->kv_head * a->group.value + take_digit(&query, a->group);
    return head_start(a, tensor, work->sequence, head) + query * ROW_STEP(a, tensor);
}

// In the workspace: a row's sums of weighted values, then its largest score, then the sum of its weights.
INLINE index_t partial_start(const Attention* a, uint matrix, uint row, uint split) {
    return ((matrix * (index_t)a->rows + row) * a->splits.value + split) * (a->v_head_dim + 2);
}

INLINE float element_at(global const stored_t* tensor, index_t index) {
#if defined(F32)
    return as_float(tensor[index]);
#elif defined(F16)
    return vload_half(index, (global const half*)tensor);
#else
    return as_float((uint)tensor[index] << 16);
#endif
}

INLINE void set_element(global stored_t* tensor, index_t index, float value) {
#if defined(F32)
    tensor[index] = as_uint(value);
#elif defined(F16)
    vstore_half_rte(value, index, (global half*)tensor);
#else
    tensor[index] = value == value ? (as_uint(value) + 0x7fff + (as_uint(value) >> 16 & 1)) >> 16 : 0x7fc0;
#endif
}

INLINE float power_of_e(float x) {
#if HAS_PTX && !FOR_CPU
    return flushed_power(x * M_LOG2E_F);
#else
    return exp2(x * M_LOG2E_F);
#endif
}

// A query whose keys are all hidden gets zeros.
INLINE float reciprocal(float sum) {
    return sum == 0 ? 0 : 1 / sum;
}

kernel void join_splits(global stored_t* restrict dst, global const float* restrict workspace, Attention a,
                        Divisor columns, Divisor rows, uint count) {
    Work work;
    work.matrix = get_global_id(0);
    if (work.matrix >= count) {
        return;
    }
    const uint column = take_digit(&work.matrix, columns);
    const uint row = take_digit(&work.matrix, rows);
    work.sequence = work.matrix;
    work.kv_head = take_digit(&work.sequence, a.kv_heads);
    float largest = -FLT_MAX;
    for (uint split = 0; split < a.splits.value; ++split) {
        largest = fmax(largest, workspace[partial_start(&a, work.matrix, row, split) + a.v_head_dim]);
    }
    float total = 0;
    float sum = 0;
    for (uint split = 0; split < a.splits.value; ++split) {
        global const float* partial = workspace + partial_start(&a, work.matrix, row, split);
        const float kept = power_of_e(partial[a.v_head_dim] - largest);
        total += partial[column] * kept;
        sum += partial[a.v_head_dim + 1] * kept;
    }
    set_element(dst, row_start(&a, &work, DST, row) + column * COLUMN_STEP(&a, DST), total * reciprocal(sum));
}
