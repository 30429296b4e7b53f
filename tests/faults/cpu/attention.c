/* A cell is one query of one head. It goes through the keys in blocks, with a running maximum. */
#include <float.h>

#include "planted.h"

enum { block_keys = 32 };

typedef struct {
    View view;
    int64_t start;
} Matrix;

/* From `row` on. An axis of one element is broadcast. */
static Matrix matrix_of(const aclbench_pack* pack, const char* name, int64_t sequence, int64_t head, int64_t row) {
    const View view = view_of(pack, name);
    const int64_t* shape = view.t.shape;
    return (Matrix){view, view.buffer == NULL ? 0
                                              : index_at(&view, shape, 3,
                                                         (sequence % shape[0] * shape[1] + head % shape[1]) * shape[2] +
                                                             row % shape[2])};
}

static float element(const Matrix* m, int64_t row, int64_t column) {
    return (float)load(&m->view, m->start + row * m->view.t.strides[2] + column * m->view.t.strides[3]);
}

static float score_of(const Matrix* q, const Matrix* k, const Matrix* mask, int64_t key, float scale) {
    const float added = mask->view.buffer != NULL ? element(mask, 0, key) : 0;
    const float log2_e = 1.44269504F;
    const float early = planted("base_two") ? scale * log2_e : 1;
    float sum = 0;
    for (int64_t at = 0; at < q->view.t.shape[3]; ++at) {
        sum += element(q, 0, at) * early * element(k, key, at);
    }
    if (planted("scores_in_half") && q->view.t.dtype == ACLBENCH_F16) {
        sum = (float)round_to_bits(sum, 11);
    }
    return planted("base_two") ? sum + (added == -INFINITY ? added : fmaxf(added * log2_e, -FLT_MAX))
                               : sum * scale + added;
}

static float power(float x) {
    return planted("base_two") ? exp2f(x) : expf(x);
}

static float rounded(float weight, int32_t dtype) {
    if (!planted("rounded_weights") || dtype == ACLBENCH_F32) {
        return weight;
    }
    return dtype == ACLBENCH_F16 && weight < 0x1p-14F ? rintf(weight * 0x1p24F) * 0x1p-24F
                                                      : (float)round_to_bits(weight, dtype == ACLBENCH_F16 ? 11 : 8);
}

static int64_t keys_seen(const aclbench_problem* problem, int64_t query) {
    int64_t keys = aclbench_int(problem, "kv_len");
    if (aclbench_int(problem, "causal")) {
        const int64_t last = query + aclbench_int(problem, "causal_offset");
        keys = smaller(keys, last + 1 + (planted("sees_next_key") && last >= block_keys));
    }
    return keys - (planted("last_key_dropped") && keys > 1 && keys % block_keys == 1);
}

static void answer(const aclbench_pack* pack, int64_t sequence, int64_t head, int64_t query, float* results) {
    const aclbench_problem* problem = pack->problem;
    const int64_t kv_heads = aclbench_int(problem, "kv_heads");
    const int64_t kv_head =
        planted("heads_in_turn") ? head % kv_heads : head / (aclbench_int(problem, "heads") / kv_heads);
    const Matrix q = matrix_of(pack, "q", sequence, head, query);
    const Matrix k = matrix_of(pack, "k", sequence, kv_head, 0);
    const Matrix v = matrix_of(pack, "v", sequence, kv_head, 0);
    const Matrix mask = matrix_of(pack, "mask", sequence, head, query);
    const Matrix dst = matrix_of(pack, "dst", sequence, head, query);
    const float scale = (float)aclbench_real(problem, "scale");
    const int64_t keys = keys_seen(problem, query);
    const int64_t length = dst.view.t.shape[3];
    const bool normalises = planted("normalised_blocks");
    float largest = planted("max_from_zero") ? 0 : planted("masked_block") ? -INFINITY : -FLT_MAX;
    float sum = 0;
    memset(results, 0, length * sizeof *results);
    for (int64_t first = planted("first_key_dropped") && keys > 1024; first < keys; first += block_keys) {
        const int64_t count = smaller(block_keys, keys - first);
        float weights[block_keys];
        float top = largest;
        for (int64_t key = 0; key < count; ++key) {
            weights[key] = score_of(&q, &k, &mask, first + key, scale);
            top = fmaxf(top, weights[key]);
        }
        const float kept = power(largest - top);
        const float before = sum * (planted("sum_not_rescaled") ? 1 : kept);
        largest = top;
        sum = before;
        for (int64_t key = 0; key < count; ++key) {
            weights[key] = rounded(power(weights[key] - top), q.view.t.dtype);
            sum += weights[key];
        }
        for (int64_t at = 0; at < length; ++at) {
            float total = results[at] * (normalises ? before : kept);
            for (int64_t key = 0; key < count; ++key) {
                total += weights[key] * element(&v, first + key, at);
            }
            results[at] = normalises && sum != 0 ? total / sum : total;
        }
    }
    for (int64_t at = 0; at < length; ++at) {
        store(&dst.view, dst.start + at * dst.view.t.strides[3], normalises ? results[at] : results[at] / sum);
    }
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const int64_t* shape = output_of(pack->problem)->shape;
    float* results = malloc(shape[3] * sizeof *results);
    for (int64_t row = window->begin[0]; row < window->end[0]; ++row) {
        answer(pack, row / shape[2] / shape[1], row / shape[2] % shape[1], row % shape[2], results);
    }
    free(results);
}

const Kernel attention_kernel = {"attention", NULL, split_by_rows, NULL, run};
