/* Kernels that are right until a fault is switched on. The variable PLANTED names a kernel and perhaps one of its
 * switches: "matmul" or "matmul:dropped_term". ../faults.yaml describes each switch. */
#ifndef PLANTED_H
#define PLANTED_H

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "aclbench/plugin.h"

typedef struct {
    const char* op;
    /* Each but `run` may be null. */
    aclbench_status (*validate)(const aclbench_problem* problem);
    aclbench_status (*configure)(const aclbench_problem* problem, aclbench_config* config);
    void (*prepare)(void* handle, const aclbench_pack* pack);
    void (*run)(void* handle, const aclbench_pack* pack, const aclbench_window* window);
} Kernel;

extern const Kernel permute_kernel, conv2d_kernel, matmul_kernel, pool2d_kernel, binary_kernel, activation_kernel,
    softmax_kernel, reduce_kernel, concat_kernel;
extern const Kernel pad_kernel, gather_kernel, scatter_kernel, nonzero_kernel, resize_kernel, conv_transpose_kernel,
    conv3d_kernel, pool3d_kernel;
extern const Kernel cast_kernel, quantize_kernel, batch_norm_kernel, comparison_kernel, unary_kernel, where_kernel,
    arg_reduce_kernel, cumsum_kernel;

extern const Kernel norm_kernel, rope_kernel, attention_kernel;

/* Correct kernels that work as libraries do. Each replaces its operator's kernel when its switch is on. */
extern const Kernel split_k_kernel, packed_b_kernel, integer_sums_kernel, im2col_kernel, separable_kernel,
    online_blocks_kernel, compensated_kernel, rational_tanh_kernel, lazy_table_kernel;

bool is_chosen(const char* name);

/* Whether this switch is on. Each place compares the name once, since many lie in inner loops. */
#define planted(name)                                                        \
    __extension__({                                                          \
        static int known;                                                    \
        if (__atomic_load_n(&known, __ATOMIC_RELAXED) == 0) {                \
            __atomic_store_n(&known, 1 + is_chosen(name), __ATOMIC_RELAXED); \
        }                                                                    \
        __atomic_load_n(&known, __ATOMIC_RELAXED) == 2;                      \
    })

/* True the first time that a process reaches this place. */
#define first_time()                                         \
    __extension__({                                          \
        static int reached;                                  \
        !__atomic_exchange_n(&reached, 1, __ATOMIC_RELAXED); \
    })

/* A cache that outlives every handle. Its key is the tensors' types and shapes, and each parameter whose name starts
 * with one of `keyed`, which ends with a null pointer. If an earlier problem had this key, its plan replaces `plan`. */
void use_cached_plan(const aclbench_problem* problem, const char* const* keyed, void* plan, size_t bytes);

/* A copy of a descriptor, which a fault may then spoil, with its memory. */
typedef struct {
    aclbench_tensor t;
    char* buffer;
} View;

/* `buffer` is null for an absent tensor. */
View view_of(const aclbench_pack* pack, const char* name);

/* The index of the `position`-th element, counted over the first `axes` axes of `shape` only. */
int64_t index_at(const View* view, const int64_t* shape, int axes, int64_t position);

/* The index of the element of `view` that is broadcast to this position of `dst`. */
int64_t broadcast_index(const View* view, const View* dst, int64_t position);

/* The positions of `dst` that a window covers under `split_by_rows`. */
static inline int64_t first_of(const aclbench_window* window, const View* dst) {
    return window->begin[0] * dst->t.shape[dst->t.rank - 1];
}

static inline int64_t end_of(const aclbench_window* window, const View* dst) {
    return window->end[0] * dst->t.shape[dst->t.rank - 1];
}

/* Whether the elements follow each other with the last axis innermost. An axis of 1 may have any stride. */
bool is_contiguous(const aclbench_tensor* tensor);

/* Stored values less the zero point, with no scale. `store` rounds to nearest and saturates. */
double load_narrow(const View* view, int64_t index);
static inline double load(const View* view, int64_t index) {
    return view->t.dtype == ACLBENCH_F32 ? ((const float*)view->buffer)[index] : load_narrow(view, index);
}
void store(const View* view, int64_t index, double value);
/* 1 unless the tensor is quantized. */
double scale_of(const View* view, int64_t channel);

/* To a significand of `bits` bits. */
double round_to_bits(double value, int bits);

static inline bool is_quantized(const aclbench_tensor* tensor) {
    return tensor->dtype == ACLBENCH_QASYMM8 || tensor->dtype == ACLBENCH_QASYMM8_SIGNED;
}

static inline const aclbench_tensor* output_of(const aclbench_problem* problem) {
    return problem->tensors[problem->tensor_count - 1];
}

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Unlike fmax, this lets a NaN win. */
static inline double larger_or_nan(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* How a window slides along the rows or the columns of an image. */
typedef struct {
    int64_t input, kernel, stride, dilation, before, after;
} Axis;

Axis axis_of(const aclbench_problem* problem, bool rows);

static inline int64_t tap_position(const Axis* axis, int64_t output, int64_t tap) {
    return output * axis->stride - axis->before + tap * axis->dilation;
}

aclbench_status takes_floats(const aclbench_problem* problem);

/* Makes each row of the output's last axis one cell of work. */
aclbench_status split_by_rows(const aclbench_problem* problem, aclbench_config* config);

#endif
