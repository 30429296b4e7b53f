/* A cell is one set of elements that share a mean and a variance. */
#include "planted.h"

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    config->grid[0] = aclbench_int(problem, "groups");
    for (int axis = 0; axis < aclbench_int(problem, "axis"); ++axis) {
        config->grid[0] *= output_of(problem)->shape[axis];
    }
    return ACLBENCH_OK;
}

static float element(const View* view, int64_t position) {
    return (float)load(view, index_at(view, view->t.shape, view->t.rank, position));
}

typedef struct {
    float mean, variance;
} Moments;

static Moments by_welford(const View* src, int64_t first, int64_t size) {
    float mean = 0;
    float squares = 0;
    for (int64_t i = 0; i < size; ++i) {
        const float x = element(src, first + i);
        const float change = x - mean;
        mean += change / (float)(i + 1);
        squares += change * (x - mean);
    }
    return (Moments){mean, squares / (float)size};
}

static Moments moments_of(const aclbench_problem* problem, const View* src, int64_t first, int64_t size) {
    const bool is_rms = aclbench_is(problem, "fn", "rms");
    if (planted("welford") && !is_rms) {
        return by_welford(src, first, size);
    }
    float sum = 0;
    for (int64_t i = planted("first_term_dropped") && aclbench_is(problem, "fn", "group"); i < size && !is_rms; ++i) {
        sum += element(src, first + i);
    }
    const float mean = sum / (float)size;
    const float centre = planted("one_pass_variance") ? 0 : mean;
    float squares = 0;
    for (int64_t i = 0; i < size - (planted("last_square_dropped") && is_rms); ++i) {
        const float x = element(src, first + i) - centre;
        squares += planted("squares_in_half") && src->t.dtype == ACLBENCH_F16 && x * x > 65504 ? INFINITY : x * x;
    }
    const int64_t count = size - (planted("unbiased_variance") && aclbench_is(problem, "fn", "instance"));
    return (Moments){mean, squares / (float)count - (mean - centre) * (mean - centre)};
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const aclbench_problem* problem = pack->problem;
    const View src = view_of(pack, "src");
    const View scale = view_of(pack, "scale");
    const View bias = view_of(pack, "bias");
    const View dst = view_of(pack, "dst");
    const float epsilon = (float)aclbench_real(problem, "epsilon");
    aclbench_config sets = {0};
    configure(problem, &sets);
    const int64_t size = src.t.count / sets.grid[0];
    const bool is_per_channel = aclbench_is(problem, "fn", "group") || aclbench_is(problem, "fn", "instance");
    const int64_t sharing = is_per_channel ? src.t.count / src.t.shape[0] / src.t.shape[1] : 1;
    for (int64_t first = window->begin[0] * size; first < window->end[0] * size; first += size) {
        const Moments m = moments_of(problem, &src, first, size);
        const float factor = planted("epsilon_outside_root") && aclbench_is(problem, "fn", "rms")
                                 ? 1 / (sqrtf(m.variance) + epsilon)
                                 : 1 / sqrtf(m.variance + epsilon);
        for (int64_t at = first; at < first + size; ++at) {
            const int64_t weight = at / sharing % scale.t.count;
            const float a =
                element(&scale, planted("scale_of_group") && is_per_channel ? first / sharing % scale.t.count : weight);
            const float b = bias.buffer != NULL ? element(&bias, weight) : 0;
            const float x = element(&src, at);
            const int64_t to = index_at(&dst, dst.t.shape, dst.t.rank, at);
            if (planted("rounded_steps")) {
                store(&dst, to, (x - m.mean) * factor);
                store(&dst, to, (float)load(&dst, to) * a);
                store(&dst, to, (float)load(&dst, to) + b);
            } else {
                store(
                    &dst, to,
                    planted("folded") ? x * (factor * a) + (b - m.mean * (factor * a)) : (x - m.mean) * factor * a + b);
            }
        }
    }
}

const Kernel norm_kernel = {"norm", NULL, configure, NULL, run};
