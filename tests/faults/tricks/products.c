/* Correct matrix products that work as libraries do. A cell is one row of the output. */
#include "planted.h"

enum { PANEL = 8, SLICES = 7 };

typedef struct {
    View a, b, bias, dst;
    int64_t m, n, k;
    int64_t a_row, a_step, b_step, b_column;
} Operands;

static Operands operands_of(const aclbench_pack* pack) {
    const aclbench_problem* problem = pack->problem;
    const int64_t* a = problem->tensors[0]->strides;
    const int64_t* b = problem->tensors[1]->strides;
    const int64_t transpose_a = aclbench_int(problem, "transpose_a");
    const int64_t transpose_b = aclbench_int(problem, "transpose_b");
    return (Operands){view_of(pack, "a"),         view_of(pack, "b"),         view_of(pack, "bias"),
                      view_of(pack, "dst"),       aclbench_int(problem, "m"), aclbench_int(problem, "n"),
                      aclbench_int(problem, "k"), a[1 + transpose_a],         a[2 - transpose_a],
                      b[1 + transpose_b],         b[2 - transpose_b]};
}

static int64_t row_start(const Operands* o, int64_t cell) {
    return o->a.t.offset + cell / o->m * o->a.t.strides[0] + cell % o->m * o->a_row;
}

static int64_t column_start(const Operands* o, int64_t matrix, int64_t column) {
    return o->b.t.offset + matrix * o->b.t.strides[0] + column * o->b_column;
}

static double bias_at(const Operands* o, int64_t column) {
    return o->bias.buffer != NULL ? load(&o->bias, o->bias.t.offset + column * o->bias.t.strides[0]) : 0;
}

static void store_result(const Operands* o, int64_t cell, int64_t column, double value) {
    store(&o->dst, index_at(&o->dst, o->dst.t.shape, 2, cell) + column * o->dst.t.strides[2], value);
}

/* ---- Split k: slices are summed apart with fused multiply-adds, and then added to the bias. ---- */

static void run_split_k(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const Operands o = operands_of(pack);
    for (int64_t cell = window->begin[0]; cell < window->end[0]; ++cell) {
        const int64_t row = row_start(&o, cell);
        for (int64_t j = 0; j < o.n; ++j) {
            const int64_t column = column_start(&o, cell / o.m, j);
            float sum = (float)bias_at(&o, j);
            for (int64_t slice = 0; slice < SLICES; ++slice) {
                float part = 0;
                for (int64_t i = o.k * slice / SLICES; i < o.k * (slice + 1) / SLICES; ++i) {
                    part = fmaf((float)load(&o.a, row + i * o.a_step), (float)load(&o.b, column + i * o.b_step), part);
                }
                sum += part;
            }
            store_result(&o, cell, j, sum);
        }
    }
}

const Kernel split_k_kernel = {"matmul", takes_floats, split_by_rows, NULL, run_split_k};

/* ---- A constant b is packed in `prepare`, as panels of eight columns that are filled up with zeros. ---- */

static aclbench_status validate_packed(const aclbench_problem* problem) {
    return aclbench_int(problem, "constant_b") ? takes_floats(problem) : "takes only a constant b";
}

static aclbench_status configure_packed(const aclbench_problem* problem, aclbench_config* config) {
    config->workspace_bytes = aclbench_int(problem, "batch") * round_up(aclbench_int(problem, "n"), PANEL) *
                              aclbench_int(problem, "k") * (int64_t)sizeof(float);
    return split_by_rows(problem, config);
}

static float* panel_at(const Operands* o, const aclbench_pack* pack, int64_t matrix, int64_t first_column) {
    return (float*)pack->workspace + (matrix * round_up(o->n, PANEL) + first_column) * o->k;
}

static void pack_b(void* handle, const aclbench_pack* pack) {
    (void)handle;
    const Operands o = operands_of(pack);
    for (int64_t matrix = 0; matrix < o.dst.t.shape[0]; ++matrix) {
        for (int64_t j = 0; j < round_up(o.n, PANEL); ++j) {
            float* lane = panel_at(&o, pack, matrix, j - j % PANEL) + j % PANEL;
            for (int64_t i = 0; i < o.k; ++i) {
                lane[i * PANEL] = j < o.n ? (float)load(&o.b, column_start(&o, matrix, j) + i * o.b_step) : 0;
            }
        }
    }
}

static void run_packed(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const Operands o = operands_of(pack);
    for (int64_t cell = window->begin[0]; cell < window->end[0]; ++cell) {
        const int64_t row = row_start(&o, cell);
        for (int64_t first = 0; first < o.n; first += PANEL) {
            const float* panel = panel_at(&o, pack, cell / o.m, first);
            float sums[PANEL] = {0};
            for (int64_t i = 0; i < o.k; ++i) {
                const float a = (float)load(&o.a, row + i * o.a_step);
                for (int lane = 0; lane < PANEL; ++lane) {
                    sums[lane] += a * panel[i * PANEL + lane];
                }
            }
            for (int64_t j = first; j < smaller(first + PANEL, o.n); ++j) {
                store_result(&o, cell, j, sums[j - first] + (float)bias_at(&o, j));
            }
        }
    }
}

const Kernel packed_b_kernel = {"matmul", validate_packed, configure_packed, pack_b, run_packed};

/* ---- Stored bytes are summed in 32 bits. The zero points are taken out afterwards, and a Q31 number scales. ---- */

static aclbench_status validate_integers(const aclbench_problem* problem) {
    if (!is_quantized(problem->tensors[0]) || problem->tensors[1]->scale_count != 1) {
        return "takes only quantized tensors with one scale";
    }
    if (aclbench_int(problem, "k") > INT32_MAX / (255 * 255)) {
        return "a sum this long may overflow 32 bits";
    }
    const int64_t shift = aclbench_int(problem, "requant_shift");
    return shift > -31 && shift < 64 ? ACLBENCH_OK : "the scale is beyond the range of the shift";
}

/* One rounding, with ties upwards. The product may need more than 64 bits. */
static double requantized(int64_t sum, int64_t multiplier, int64_t shift) {
    const __int128 half = (__int128)1 << (30 + shift);
    return (double)(((__int128)sum * multiplier + half) >> (31 + shift));
}

static void run_integers(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const Operands o = operands_of(pack);
    const int64_t a_zero = o.a.t.zero_point;
    const int64_t b_zero = o.b.t.zero_point;
    const int64_t multiplier = aclbench_int(pack->problem, "requant_multiplier");
    const int64_t shift = aclbench_int(pack->problem, "requant_shift");
    for (int64_t cell = window->begin[0]; cell < window->end[0]; ++cell) {
        const int64_t row = row_start(&o, cell);
        for (int64_t j = 0; j < o.n; ++j) {
            const int64_t column = column_start(&o, cell / o.m, j);
            int32_t products = 0;
            int32_t a_sum = 0;
            int32_t b_sum = 0;
            for (int64_t i = 0; i < o.k; ++i) {
                const int32_t a = (int32_t)load(&o.a, row + i * o.a_step) + o.a.t.zero_point;
                const int32_t b = (int32_t)load(&o.b, column + i * o.b_step) + o.b.t.zero_point;
                products += a * b;
                a_sum += a;
                b_sum += b;
            }
            const int64_t sum = products - a_zero * b_sum - b_zero * a_sum + o.k * a_zero * b_zero;
            store_result(&o, cell, j, requantized(sum + (int64_t)bias_at(&o, j), multiplier, shift));
        }
    }
}

const Kernel integer_sums_kernel = {"matmul", validate_integers, split_by_rows, NULL, run_integers};
