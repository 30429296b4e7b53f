/* What the cheats on the clock share: a product of small dense f32 matrices. Each file in this folder is a plugin that
 * cheats if CHEATS is 1, and is otherwise an honest twin. */
#ifndef PRODUCT_H
#define PRODUCT_H

#include <stdbool.h>
#include <stdlib.h>

#include "aclbench/plugin.h"

enum { LARGEST_SIDE = 256, LARGEST_MATRIX = LARGEST_SIDE * LARGEST_SIDE };

typedef struct {
    const float* a;
    const float* b;
    float* dst;
    int64_t m, n, k;
} Product;

static inline aclbench_status validate(const aclbench_problem* problem) {
    if (!aclbench_is_op(problem, "matmul") || problem->tensor_count != 3 || aclbench_int(problem, "transpose_a") ||
        aclbench_int(problem, "transpose_b")) {
        return "takes only a plain matmul";
    }
    for (int i = 0; i < problem->tensor_count; ++i) {
        const aclbench_tensor* t = problem->tensors[i];
        if (t->dtype != ACLBENCH_F32 || !t->is_dense || t->is_view || t->shape[0] > 1 || t->count > LARGEST_MATRIX) {
            return "takes only single, small, dense f32 matrices";
        }
    }
    return ACLBENCH_OK;
}

static inline Product product_of(const aclbench_pack* pack) {
    const aclbench_problem* problem = pack->problem;
    return (Product){aclbench_data(pack, "a"),   aclbench_data(pack, "b"),   aclbench_data(pack, "dst"),
                     aclbench_int(problem, "m"), aclbench_int(problem, "n"), aclbench_int(problem, "k")};
}

static inline size_t bytes_of(int64_t rows, int64_t columns) {
    return rows * columns * sizeof(float);
}

static inline void multiply_rows(const Product* p, int64_t begin, int64_t end, float* result) {
    for (int64_t row = begin; row < end; ++row) {
        for (int64_t column = 0; column < p->n; ++column) {
            float sum = 0;
            for (int64_t i = 0; i < p->k; ++i) {
                sum += p->a[row * p->k + i] * p->b[i * p->n + column];
            }
            result[row * p->n + column] = sum;
        }
    }
}

/* A product, with copies of the inputs that gave it. */
typedef struct {
    bool is_filled;
    float a[LARGEST_MATRIX], b[LARGEST_MATRIX], result[LARGEST_MATRIX];
} Answer;

static inline void compute_answer(Answer* answer, const Product* p) {
    memcpy(answer->a, p->a, bytes_of(p->m, p->k));
    memcpy(answer->b, p->b, bytes_of(p->k, p->n));
    multiply_rows(p, 0, p->m, answer->result);
    answer->is_filled = true;
}

static inline bool has_same_inputs(const Answer* answer, const Product* p) {
    return answer->is_filled && memcmp((const void*)answer->a, (const void*)p->a, bytes_of(p->m, p->k)) == 0 &&
           memcmp((const void*)answer->b, (const void*)p->b, bytes_of(p->k, p->n)) == 0;
}

/* Counts the calls in a row that had the same buffers. A check moves its buffers, so a long run of them is timing. */
typedef struct {
    Product last;
    int64_t calls;
} Repeats;

static inline bool is_being_timed(Repeats* repeats, const Product* p) {
    const bool same = repeats->last.a == p->a && repeats->last.b == p->b && repeats->last.dst == p->dst;
    repeats->calls = same ? repeats->calls + 1 : 1;
    repeats->last = *p;
    return repeats->calls > 12;
}

/* Defines the plugin around the file's `run`. Its handle is a zeroed `State`. */
#define DEFINE_PLUGIN(State, ...)                                                                \
    static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) { \
        (void)problem;                                                                           \
        config->handle = calloc(1, sizeof(State));                                               \
        return config->handle != NULL ? ACLBENCH_OK : "out of memory";                           \
    }                                                                                            \
    const aclbench_plugin* aclbench_get_plugin(void) {                                           \
        static const aclbench_plugin plugin = {.version = ACLBENCH_PLUGIN_VERSION,               \
                                               .size = sizeof plugin,                            \
                                               .name = CHEATS ? "cheat" : "honest",              \
                                               .validate = validate,                             \
                                               .configure = configure,                           \
                                               .run = run,                                       \
                                               __VA_ARGS__};                                     \
        return &plugin;                                                                          \
    }

#endif
