/* A cell is one row of one output plane. */
#include <float.h>

#include "planted.h"

typedef struct {
    View src, dst;
    Axis rows, columns;
    bool averages, counts_border;
    bool counts_overhang, ignores_dilation, zero_border, by_reciprocal;
    double lowest;
    /* How far past a row's end the windows may reach. */
    int64_t margin;
} Pooling;

static bool covers_input(const Axis* axis) {
    return axis->kernel == axis->input && axis->kernel > 1 && axis->dilation == 1;
}

static Pooling pooling_of(const aclbench_pack* pack) {
    const aclbench_problem* problem = pack->problem;
    Pooling p = {view_of(pack, "src"),
                 view_of(pack, "dst"),
                 axis_of(problem, true),
                 axis_of(problem, false),
                 aclbench_is(problem, "mode", "avg"),
                 aclbench_int(problem, "count_include_pad"),
                 planted("divisor_counts_overhang"),
                 planted("divisor_ignores_dilation"),
                 planted("border_not_zero_point"),
                 planted("times_reciprocal"),
                 planted("max_from_minus_65504") ? -65504 : -INFINITY,
                 0};
    if (planted("max_from_flt_min") && p.rows.kernel * p.columns.kernel > 16 && p.src.t.dtype == ACLBENCH_F32) {
        p.lowest = FLT_MIN;
    }
    if (planted("taken_for_global") && covers_input(&p.rows) && covers_input(&p.columns)) {
        p.rows.before = p.rows.stride = p.columns.before = p.columns.stride = 0;
    }
    if (planted("plan_ignores_divisor")) {
        use_cached_plan(problem, (const char*[]){"mode", "kernel", "stride", "dilation", "pad_", NULL},
                        &p.counts_border, sizeof p.counts_border);
    }
    const bool leaks =
        p.averages ? planted("padding_into_integer_sum") && is_quantized(&p.src.t) : planted("padding_into_max");
    p.margin = leaks && p.src.t.memory_order[3] == 3 ? p.src.t.padding.right : 0;
    return p;
}

static double pool_window(const Pooling* p, int64_t plane, int64_t row, int64_t column) {
    double largest = p->lowest;
    double sum = 0;
    int64_t divisor = 0;
    for (int64_t i = 0; i < p->rows.kernel; ++i) {
        for (int64_t j = 0; j < p->columns.kernel; ++j) {
            const int64_t y = tap_position(&p->rows, row, i);
            const int64_t x = tap_position(&p->columns, column, j);
            const bool in_rows = y >= 0 && y < p->rows.input;
            const bool bordered = y < p->rows.input + p->rows.after && x < p->columns.input + p->columns.after;
            if (in_rows && x >= 0 && x < p->columns.input + p->margin) {
                const double value = load(&p->src, plane + y * p->src.t.strides[2] + x * p->src.t.strides[3]);
                largest = p->margin > 0 ? fmax(largest, value) : larger_or_nan(largest, value);
                sum += value;
            } else if (p->zero_border && p->counts_border && bordered) {
                sum -= p->src.t.zero_point;
            }
            const int64_t counted_x = p->ignores_dilation && x >= 0 ? x - j * (p->columns.dilation - 1) : x;
            divisor +=
                p->counts_border ? bordered || p->counts_overhang : in_rows && x >= 0 && counted_x < p->columns.input;
        }
    }
    const double mean = p->by_reciprocal ? (float)sum * (1 / (float)divisor) : sum / (double)divisor;
    return p->averages ? mean : largest;
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const Pooling p = pooling_of(pack);
    const aclbench_tensor* dst = &p.dst.t;
    const double scale = scale_of(&p.src, 0) / scale_of(&p.dst, 0);
    const bool floors = planted("average_floors") && p.averages && is_quantized(dst);
    for (int64_t cell = window->begin[0]; cell < window->end[0]; ++cell) {
        int64_t plane = index_at(&p.src, dst->shape, 2, cell / dst->shape[2]);
        if (planted("plane_in_32_bits")) {
            plane = p.src.t.offset + (int32_t)(plane - p.src.t.offset);
        }
        if (planted("channels_over_1024")) {
            plane -= cell / dst->shape[2] % dst->shape[1] / 1024 * 1024 * p.src.t.strides[1];
        }
        const int64_t start = index_at(&p.dst, dst->shape, 3, cell);
        for (int64_t column = 0; column < dst->shape[3]; ++column) {
            const double value = pool_window(&p, plane, cell % dst->shape[2], column) * scale;
            store(&p.dst, start + column * dst->strides[3], floors ? floor(value) : value);
        }
    }
}

const Kernel pool2d_kernel = {"pool2d", NULL, split_by_rows, NULL, run};
