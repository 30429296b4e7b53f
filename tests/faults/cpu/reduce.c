/* A cell is one element of the output. */
#include "planted.h"

typedef struct {
    View src;
    /* src's shape, with 1 for each kept axis. */
    int64_t folded[ACLBENCH_MAX_RANK];
    int64_t terms;
} Reduction;

static bool declares_bf16_sums(const aclbench_tensor* src) {
    return src->dtype == ACLBENCH_BF16 && (planted("declared_bf16_sums") || planted("fourth_sum_lost"));
}

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    if (declares_bf16_sums(problem->tensors[0])) {
        config->accumulator = ACLBENCH_BF16;
    }
    config->grid[0] = output_of(problem)->count;
    return ACLBENCH_OK;
}

static double term(const Reduction* r, int64_t i) {
    return load(&r->src, index_at(&r->src, r->folded, r->src.t.rank, i));
}

static double extreme(const Reduction* r, double sign) {
    double best = sign < 0 && planted("min_from_1e9") ? -1e9 : -INFINITY;
    const int64_t searched = planted("tail_of_33") && r->terms % 32 == 1 && r->terms > 32 ? r->terms - 1 : r->terms;
    for (int64_t i = 0; i < searched; ++i) {
        best = larger_or_nan(best, sign * term(r, i));
    }
    if (planted("tie_loses") && r->src.t.dtype == ACLBENCH_F32 && r->terms % 3 == 0 && term(r, 0) == term(r, 1) &&
        sign * term(r, 0) == best) {
        best = sign * term(r, 2); /* As a > b && a > c ? a : b > a && b > c ? b : c gives. */
    }
    const int last = r->src.t.rank - 1;
    if (sign < 0 && planted("padding_into_min") && r->folded[last] % 4 == 3 && r->src.t.padding.right > 0) {
        best = fmax(best, -load(&r->src, r->src.t.offset + r->folded[last]));
    }
    return sign * best;
}

static double pairwise_sum(const Reduction* r, int64_t begin, int64_t end) { /* NOLINT(misc-no-recursion) */
    const int64_t middle = (begin + end) / 2;
    return middle == begin ? term(r, begin) : (float)(pairwise_sum(r, begin, middle) + pairwise_sum(r, middle, end));
}

/* Whether scaling would make a term subnormal, and so lose its last bits. */
static bool has_tiny_term(const Reduction* r, double factor) {
    for (int64_t i = 0; i < r->terms; ++i) {
        if (term(r, i) != 0 && fabs(term(r, i)) * factor < 0x1p-126) {
            return true;
        }
    }
    return false;
}

static double total(const Reduction* r, double factor) {
    if (planted("summed_pairwise")) {
        return pairwise_sum(r, 0, r->terms) * factor;
    }
    const bool scales_terms = planted("terms_scaled_first") && !has_tiny_term(r, factor);
    const bool short_partial_sums =
        (planted("partial_sums_in_bf16") && r->src.t.dtype == ACLBENCH_BF16) || declares_bf16_sums(&r->src.t);
    const bool loses_fourth = planted("fourth_sum_lost") && short_partial_sums && r->terms > 1024;
    const int64_t repeated = planted("term_counted_twice") ? 1000 : -1;
    float sum = 0;
    for (int64_t i = 0; i < r->terms; ++i) {
        sum += loses_fourth && i % 4 == 3
                   ? 0
                   : (float)(term(r, i) * (scales_terms ? (float)factor : 1) * (i == repeated ? 2 : 1));
        sum = short_partial_sums && i % 64 == 63 ? (float)round_to_bits(sum, 8) : sum;
    }
    return scales_terms ? sum : sum * factor;
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const aclbench_problem* problem = pack->problem;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    Reduction r = {.src = src, .terms = src.t.count / dst.t.count};
    aclbench_tensor kept = src.t;
    for (int axis = 0; axis < src.t.rank; ++axis) {
        r.folded[axis] = aclbench_int_at(problem, "reduce", axis) ? src.t.shape[axis] : 1;
        kept.shape[axis] /= r.folded[axis];
        if (planted("repeated_axis_dropped") && src.t.strides[axis] == 0) {
            r.terms /= r.folded[axis];
            r.folded[axis] = 1;
        }
    }
    const double sign = aclbench_is(problem, "fn", "max") - aclbench_is(problem, "fn", "min");
    const double factor = aclbench_is(problem, "fn", "mean") ? 1 / (double)r.terms : 1;
    for (int64_t cell = window->begin[0]; cell < window->end[0]; ++cell) {
        r.src.t.offset = index_at(&src, kept.shape, kept.rank, cell);
        store(&dst, index_at(&dst, dst.t.shape, dst.t.rank, cell), sign != 0 ? extreme(&r, sign) : total(&r, factor));
    }
}

const Kernel reduce_kernel = {"reduce", NULL, configure, NULL, run};
