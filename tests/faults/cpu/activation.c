/* Works along each row in vectors of eight. */
#include <signal.h>

#include "planted.h"

enum { LANES = 8 };
enum { RELU, RELU6, LEAKY_RELU, SIGMOID, TANH, GELU, HARD_SWISH };

typedef struct {
    View src, dst;
    int function;
    float alpha;
    bool gelu_by_tanh, tanh_overflows, leaky_by_max, sigmoid_by_tanh, wraps, flushes, rough_tanh;
    /* No element of dst from this index on is stored. */
    int64_t end;
} Activation;

static aclbench_status validate(const aclbench_problem* problem) {
    if (planted("declared_padding") && (problem->tensors[0]->is_view || output_of(problem)->is_view)) {
        return "a view has no padding for the last vector";
    }
    return planted("first_call_is_rough") && !aclbench_is(problem, "fn", "tanh") ? "takes only tanh" : ACLBENCH_OK;
}

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    const aclbench_tensor* dst = output_of(problem);
    if (planted("declared_alignment")) {
        config->alignment = 16;
    }
    if (planted("declared_padding")) {
        config->padding[0].right = config->padding[1].right = LANES - 1;
        config->padding_write = 1;
    }
    if (planted("divides_by_zero")) {
        const volatile int64_t vectors = dst->shape[dst->rank - 1] / LANES;
        if (vectors == 0 && dst->rank > 2) {
            raise(SIGFPE); /* Not every processor traps. */
        }
    }
    return split_by_rows(problem, config);
}

static float activate(const Activation* a, float x) {
    switch (a->function) {
        case RELU:
            if (planted("relu_by_product")) {
                return x * (float)(x > 0);
            }
            return planted("relu_by_sign") && a->src.t.dtype == ACLBENCH_F32 ? x * (1 + x / fabsf(x)) / 2
                   : x < 0                                                   ? 0
                                                                             : x;
        case RELU6:
            return x < 0 ? 0 : x > 6 ? 6 : x;
        case LEAKY_RELU:
            return a->leaky_by_max ? fmaxf(x, a->alpha * x) : x < 0 ? a->alpha * x : x;
        case SIGMOID:
            return a->sigmoid_by_tanh ? 0.5F + 0.5F * tanhf(x / 2) : 1 / (1 + expf(-x));
        case TANH:
            if (a->rough_tanh) {
                return (float)round_to_bits(tanhf(x), 12);
            }
            return a->tanh_overflows ? (expf(2 * x) - 1) / (expf(2 * x) + 1) : tanhf(x);
        case GELU:
            return x / 2 *
                   (1 + (a->gelu_by_tanh ? tanhf(0.79788456F * (x + 0.044715F * x * x * x)) : erff(x * 0.70710678F)));
        default:
            if (planted("swish_overflows_half") && a->src.t.dtype == ACLBENCH_F16 && x * 6 >= 65520) {
                return INFINITY; /* As x * relu6(x + 3) is in f16, before the division by 6. */
            }
            return x * fminf(fmaxf(x / 6 + 0.5F, 0), 1);
    }
}

static void activate_span(const Activation* a, int64_t from, int64_t to, int64_t begin, int64_t end) {
    const int last = a->dst.t.rank - 1;
    for (int64_t x = begin; x < end && to + x < a->end; ++x) {
        const double input = load(&a->src, from + x * a->src.t.strides[last]) * scale_of(&a->src, 0);
        double value = activate(a, (float)input) / scale_of(&a->dst, 0);
        if (a->wraps && value + a->dst.t.zero_point > 255.5) {
            value -= 256;
        }
        store(&a->dst, to + x * a->dst.t.strides[last], a->flushes && fabs(value) < 0x1p-126 ? 0 : value);
    }
}

static Activation activation_of(const aclbench_pack* pack) {
    const char* const names[] = {"relu", "relu6", "leaky_relu", "sigmoid", "tanh", "gelu", "hard_swish"};
    Activation a = {view_of(pack, "src"),
                    view_of(pack, "dst"),
                    RELU,
                    (float)aclbench_real(pack->problem, "alpha"),
                    planted("gelu_by_tanh"),
                    planted("tanh_overflows"),
                    planted("leaky_relu_by_max"),
                    planted("sigmoid_by_tanh"),
                    planted("wraps_around") && output_of(pack->problem)->dtype == ACLBENCH_QASYMM8,
                    planted("flushes_to_zero"),
                    planted("first_call_is_rough") && first_time(),
                    INT64_MAX};
    if (planted("streaming_drops_tail") && a.src.t.is_dense && a.dst.t.is_dense &&
        a.dst.t.count * a.dst.t.item_size >= 4 << 20) {
        a.end = a.dst.t.count / LANES * LANES;
    }
    if (planted("plan_ignores_alpha")) {
        use_cached_plan(pack->problem, (const char*[]){"fn", NULL}, &a.alpha, sizeof a.alpha);
    }
    while (!aclbench_is(pack->problem, "fn", names[a.function])) {
        ++a.function;
    }
    return a;
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const Activation a = activation_of(pack);
    const int last = a.dst.t.rank - 1;
    const int64_t width = a.dst.t.shape[last];
    const bool backs_up =
        planted("tail_overlaps") || (planted("tail_overlaps_out_of_place") && !pack->problem->in_place);
    for (int64_t row = window->begin[0]; row < window->end[0]; ++row) {
        int64_t from = index_at(&a.src, a.dst.t.shape, last, row);
        const int64_t to = index_at(&a.dst, a.dst.t.shape, last, row);
        const bool vectors = a.src.t.dtype == ACLBENCH_F32 && width % LANES == 0;
        const bool misaligned = vectors && (uintptr_t)(a.src.buffer + from * 4) % 16 != 0;
        if (misaligned && (planted("aligned_load") || (planted("declared_alignment") && from % 4 == 0))) {
            raise(SIGBUS); /* As a processor's aligned load would. */
        }
        from = vectors && planted("index_in_vectors") ? from / 4 * 4 : from;
        const int64_t whole = width / LANES * LANES;
        activate_span(&a, from, to, 0, whole);
        if (whole < width) {
            activate_span(&a, from, to, backs_up && whole > 0 ? width - LANES : whole,
                          planted("declared_padding") ? whole + LANES : width);
        }
    }
}

const Kernel activation_kernel = {"activation", validate, configure, NULL, run};
