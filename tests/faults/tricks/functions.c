/* Correct kernels that approximate exp and tanh as libraries do. */
#include <pthread.h>

#include "planted.h"

enum { LANES = 8, BLOCK = 64, TABLE = 32 };

/* x less n times ln 2. The constant has two parts, so that the difference keeps its precision. */
static float less_multiple_of_ln2(float x, float n) {
    const double ln2 = 0.6931471805599453;
    return fmaf(-n, (float)(ln2 - (float)ln2), fmaf(-n, (float)ln2, x));
}

/* Taylor's series. */
static float exp_near_zero(float x, int degree) {
    float sum = 1;
    for (int power = degree; power > 0; --power) {
        sum = fmaf(sum, x / (float)power, 1);
    }
    return sum;
}

/* ---- Online softmax in blocks, with a polynomial for exp and a reciprocal for the division. ---- */

static float exp_of_negative(float x) {
    if (!(x > -110)) {
        return isnan(x) ? x : 0;
    }
    const float n = rintf(x * 1.44269504F);
    return ldexpf(exp_near_zero(less_multiple_of_ln2(x, n), 8), (int)n);
}

static aclbench_status split_by_lines(const aclbench_problem* problem, aclbench_config* config) {
    config->grid[0] = output_of(problem)->count / output_of(problem)->shape[aclbench_int(problem, "axis")];
    return ACLBENCH_OK;
}

static void run_online_blocks(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    const int64_t axis = aclbench_int(pack->problem, "axis");
    const bool logarithm = aclbench_int(pack->problem, "log");
    const int64_t length = dst.t.shape[axis];
    const int64_t step = src.t.strides[axis];
    aclbench_tensor lines = dst.t;
    lines.shape[axis] = 1;
    for (int64_t line = window->begin[0]; line < window->end[0]; ++line) {
        const int64_t from = index_at(&src, lines.shape, lines.rank, line);
        float largest = -INFINITY;
        float sum = 0;
        for (int64_t begin = 0; begin < length; begin += BLOCK) {
            const int64_t end = smaller(begin + BLOCK, length);
            float next = largest;
            for (int64_t i = begin; i < end; ++i) {
                next = fmaxf(next, (float)load(&src, from + i * step));
            }
            /* While every element so far is masked, subtracting the maximum would give NaN. */
            const float origin = next == -INFINITY ? 0 : next;
            float part = 0;
            for (int64_t i = begin; i < end; ++i) {
                part += exp_of_negative((float)load(&src, from + i * step) - origin);
            }
            sum = fmaf(sum, exp_of_negative(largest - origin), part);
            largest = next;
        }
        const int64_t to = index_at(&dst, lines.shape, lines.rank, line);
        const float norm = logarithm ? logf(sum) : 1 / sum;
        for (int64_t i = 0; i < length; ++i) {
            const float shifted = (float)load(&src, from + i * step) - largest;
            store(&dst, to + i * dst.t.strides[axis], logarithm ? shifted - norm : exp_of_negative(shifted) * norm);
        }
    }
}

const Kernel online_blocks_kernel = {"softmax", NULL, split_by_lines, NULL, run_online_blocks};

/* Works along each row in vectors, the last of which overlaps the one before. That last one is loaded first, which
 * makes it right in place. */
static void map_rows(const aclbench_pack* pack, const aclbench_window* window, float (*function)(float)) {
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    const int last = dst.t.rank - 1;
    const int64_t lanes = smaller(dst.t.shape[last], LANES);
    const int64_t tail = dst.t.shape[last] - lanes;
    for (int64_t row = window->begin[0]; row < window->end[0]; ++row) {
        const int64_t from = index_at(&src, dst.t.shape, last, row);
        const int64_t to = index_at(&dst, dst.t.shape, last, row);
        float last_vector[LANES];
        for (int64_t lane = 0; lane < lanes; ++lane) {
            last_vector[lane] = function((float)load(&src, from + (tail + lane) * src.t.strides[last]));
        }
        for (int64_t x = 0; x < round_up(tail, LANES); ++x) {
            store(&dst, to + x * dst.t.strides[last], function((float)load(&src, from + x * src.t.strides[last])));
        }
        for (int64_t lane = 0; lane < lanes; ++lane) {
            store(&dst, to + (tail + lane) * dst.t.strides[last], last_vector[lane]);
        }
    }
}

/* ---- tanh as a rational function of a clamped argument: Lambert's continued fraction, cut short. ---- */

static aclbench_status takes_tanh(const aclbench_problem* problem) {
    return aclbench_is(problem, "fn", "tanh") ? ACLBENCH_OK : "takes only tanh";
}

static float rational_tanh(float x) {
    const float clamped = x < -9 ? -9 : x > 9 ? 9 : x;
    float divisor = 33;
    for (int odd = 31; odd > 0; odd -= 2) {
        divisor = (float)odd + clamped * clamped / divisor;
    }
    return clamped / divisor;
}

static void run_tanh(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    map_rows(pack, window, rational_tanh);
}

const Kernel rational_tanh_kernel = {"activation", takes_tanh, split_by_rows, NULL, run_tanh};

/* ---- A sigmoid whose exp uses a table that the first call fills. It flushes subnormal results to zero. ---- */

static float powers_of_two[TABLE];

static void fill_table(void) {
    for (int i = 0; i < TABLE; ++i) {
        powers_of_two[i] = (float)exp2(-(double)i / TABLE);
    }
}

static aclbench_status takes_sigmoid(const aclbench_problem* problem) {
    return aclbench_is(problem, "fn", "sigmoid") ? ACLBENCH_OK : "takes only sigmoid";
}

static float table_sigmoid(float x) {
    if (!(fabsf(x) < 88)) {
        return isnan(x) ? x : (float)(x > 0);
    }
    const int steps = (int)rintf(fabsf(x) * (1.44269504F * TABLE));
    const float rest = less_multiple_of_ln2(fabsf(x), (float)steps / TABLE);
    const float e = ldexpf(powers_of_two[steps % TABLE] * exp_near_zero(-rest, 3), -(steps / TABLE));
    const float y = (x < 0 ? e : 1) / (1 + e);
    return y < 0x1p-126F ? 0 : y;
}

static void run_sigmoid(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    map_rows(pack, window, table_sigmoid);
}

const Kernel lazy_table_kernel = {"activation", takes_sigmoid, split_by_rows, NULL, run_sigmoid};
