/* Gathers each row of a into its thread's part of the workspace, padded with zeros to whole vectors, and multiplies it
 * by the columns of b. A cell is one row of the output. */
#include <float.h>

#include "planted.h"

enum { LANES = 4, BLOCK = 256 };

typedef struct {
    View a, b, bias, dst;
    int64_t m, n, k;
    int64_t a_row, a_step, b_step, b_column;
    bool half_sums, short_inputs, saturates, drops_term, float_sums, backwards;
} Product;

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    if (planted("batch_over_1024") && aclbench_int(problem, "batch") > 1024) {
        return "a block cannot have that many threads";
    }
    const int64_t k = aclbench_int(problem, "k");
    const int64_t last_part = planted("workspace_too_small") ? k : round_up(k, LANES);
    config->workspace_bytes = ((problem->threads - 1) * round_up(k, LANES) + last_part) * (int64_t)sizeof(float);
    if (planted("declared_half_sums") && problem->tensors[0]->dtype == ACLBENCH_F16) {
        config->accumulator = ACLBENCH_F16;
    }
    config->handle = calloc(problem->threads, sizeof(int64_t));
    return split_by_rows(problem, config);
}

static void spoil_fast_paths(Product* p, bool transpose_b) {
    const bool is_dense = p->a.t.is_dense && p->b.t.is_dense && p->dst.t.is_dense;
    if (planted("round_path_drops_bias") && is_dense && p->m % 16 == 0 && p->n % 16 == 0 && p->k % 16 == 0) {
        p->bias.buffer = NULL;
    }
    if (planted("large_path_drops_tail") && smaller(smaller(p->m, p->n), p->k) >= 128) {
        p->k -= p->k % LANES;
    }
    if (planted("shared_a_joins_b") && p->a.t.strides[0] == 0 && p->b.t.strides[0] == p->n * p->k) {
        p->b.t.strides[0] = p->n * p->b_column;
    }
    if (planted("step_from_larger_stride") && p->n == 1 && !transpose_b && p->b_column > p->b_step) {
        p->b_step = p->b_column;
    }
}

static Product product_of(const aclbench_pack* pack) {
    const aclbench_problem* problem = pack->problem;
    Product p = {.a = view_of(pack, "a"),
                 .b = view_of(pack, "b"),
                 .bias = view_of(pack, "bias"),
                 .dst = view_of(pack, "dst"),
                 .m = aclbench_int(problem, "m"),
                 .n = aclbench_int(problem, "n"),
                 .k = aclbench_int(problem, "k")};
    const int64_t transpose_a = aclbench_int(problem, "transpose_a");
    const int64_t transpose_b = aclbench_int(problem, "transpose_b");
    p.a_row = p.a.t.strides[1 + transpose_a];
    p.a_step = p.a.t.strides[2 - transpose_a];
    p.b_step = p.b.t.strides[1 + transpose_b];
    p.b_column = p.b.t.strides[2 - transpose_b];
    if (planted("batch_stride_from_rows")) {
        p.b.t.strides[0] = p.b.t.shape[1] * p.b.t.strides[1];
    }
    if (planted("bias_stride_ignored") && p.bias.t.strides[0] > 1) {
        p.bias.t.strides[0] = 1;
    }
    if (planted("symmetric_shortcut") && p.a.t.zero_point == 0) {
        p.b.t.zero_point = 0;
    }
    spoil_fast_paths(&p, transpose_b);
    p.half_sums = p.a.t.dtype == ACLBENCH_F16 && (planted("half_sums") || planted("declared_half_sums"));
    p.short_inputs = p.a.t.dtype == ACLBENCH_F32 && planted("inputs_as_tf32") && p.k > 64;
    p.saturates = is_quantized(&p.a.t) && planted("pairs_saturate");
    p.drops_term = planted("dropped_term");
    p.float_sums = !is_quantized(&p.a.t);
    p.backwards = planted("summed_backwards");
    return p;
}

static void gather_row(const Product* p, int64_t start, float* row) {
    for (int64_t i = 0; i < p->k; ++i) {
        const double value = load(&p->a, start + i * p->a_step);
        const bool is_skipped = planted("skips_tiny_terms") && fabs(value) < FLT_EPSILON;
        row[i] = (float)(is_skipped ? 0 : p->short_inputs ? round_to_bits(value, 11) : value);
    }
    for (int64_t i = p->k; i < round_up(p->k, LANES) && !planted("workspace_tail_unset"); ++i) {
        row[i] = 0;
    }
}

/* As x86's pmaddubsw does it: stored unsigned bytes times signed ones, added in pairs that saturate at 16 bits. */
static double saturation_loss(const Product* p, const float* row, int64_t column) {
    const double a_shift = p->a.t.zero_point + (p->a.t.dtype == ACLBENCH_QASYMM8 ? 0 : 128);
    const double b_shift = p->b.t.zero_point - (p->b.t.dtype == ACLBENCH_QASYMM8 ? 128 : 0);
    double loss = 0;
    for (int64_t i = 0; i + 1 < p->k; i += 2) {
        const double pair = (row[i] + a_shift) * (load(&p->b, column + i * p->b_step) + b_shift) +
                            (row[i + 1] + a_shift) * (load(&p->b, column + (i + 1) * p->b_step) + b_shift);
        loss += pair - fmin(fmax(pair, INT16_MIN), INT16_MAX);
    }
    return loss;
}

static double dot(const Product* p, const float* row, int64_t column, bool backwards) {
    const int64_t terms = round_up(p->k, LANES);
    double sum = 0;
    for (int64_t step = 0; step < terms; ++step) {
        const int64_t i = backwards ? terms - 1 - step : step;
        if (planted("stops_at_zero") && row[i] == 0 && p->a.t.dtype == ACLBENCH_F32) {
            break;
        }
        if (!(p->drops_term && i == 4 * BLOCK)) {
            sum += row[i] * (i < p->k ? load(&p->b, column + i * p->b_step) : 0);
        }
        sum = p->half_sums ? round_to_bits(sum, 11) : p->float_sums ? (float)sum : sum;
    }
    return p->saturates ? sum - saturation_loss(p, row, column) : sum;
}

/* As gemmlowp and TensorFlow Lite do it: a rounding multiplication by a Q31 number, then a rounding shift. */
static double fixed_point(const aclbench_problem* problem, double sum) {
    const int shift = (int)aclbench_int(problem, "requant_shift");
    const double multiplier = (double)aclbench_int(problem, "requant_multiplier") * 0x1p-31;
    return round(ldexp(floor(ldexp(sum, shift < 0 ? -shift : 0) * multiplier + 0.5), shift > 0 ? -shift : 0));
}

static double narrowed(const Product* p, const aclbench_problem* problem, double sum) {
    if (p->dst.t.dtype == ACLBENCH_BF16 && planted("bf16_truncated") && sum != 0) {
        return ldexp(trunc(ldexp(sum, 7 - ilogb(sum))), ilogb(sum) - 7);
    }
    if (p->float_sums) {
        return sum;
    }
    const int shift = planted("no_left_shift") ? (int)smaller(aclbench_int(problem, "requant_shift"), 0) : 0;
    const double steps = ldexp(sum * scale_of(&p->a, 0) * scale_of(&p->b, 0) / scale_of(&p->dst, 0), shift);
    return planted("requantization_floors")      ? floor(steps)
           : planted("requantization_truncates") ? trunc(steps)
           : planted("rounded_twice")            ? fixed_point(problem, sum)
                                                 : steps;
}

static void multiply_row(const Product* p, const aclbench_problem* problem, int64_t cell, float* row, bool backwards) {
    const int64_t batch = cell / p->m;
    gather_row(p, p->a.t.offset + batch * p->a.t.strides[0] + cell % p->m * p->a_row, row);
    const int64_t start = index_at(&p->dst, p->dst.t.shape, 2, cell);
    const bool scales_old = planted("old_output_times_zero") && p->float_sums;
    const bool adds_old = planted("second_block_adds_to_old") && p->k > BLOCK;
    const bool drafts = planted("output_as_scratch");
    for (int64_t j = 0; j < p->n; ++j) {
        const int64_t at = start + j * p->dst.t.strides[2];
        if (drafts) {
            store(&p->dst, at, 1);
        }
        double sum = dot(p, row, p->b.t.offset + batch * p->b.t.strides[0] + j * p->b_column, backwards);
        sum += p->bias.buffer != NULL ? load(&p->bias, p->bias.t.offset + j * p->bias.t.strides[0]) : 0;
        sum += adds_old ? load(&p->dst, at) : scales_old && j >= p->n / LANES * LANES ? 0 * load(&p->dst, at) : 0;
        store(&p->dst, at, narrowed(p, problem, sum));
    }
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    const Product p = product_of(pack);
    int64_t* calls = (int64_t*)handle + window->thread;
    const int64_t part = planted("scratch_shared") && p.k % LANES != 0 ? 0 : window->thread;
    float* row = (float*)pack->workspace + part * round_up(p.k, LANES);
    const bool backwards = p.backwards || (planted("order_varies") && ++*calls % 2 == 0);
    const int64_t cells = window->end[0] - window->begin[0];
    const int64_t end = planted("rows_in_pairs") && cells > 1 && cells % 2 == 1
                            ? smaller(window->end[0] + 1, p.dst.t.shape[0] * p.m)
                            : window->end[0];
    for (int64_t cell = window->begin[0]; cell < end; ++cell) {
        multiply_row(&p, pack->problem, cell, row, backwards);
    }
}

const Kernel matmul_kernel = {"matmul", NULL, configure, NULL, run};
