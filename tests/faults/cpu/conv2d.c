/* A direct convolution. A cell is one row of one output plane. */
#include "planted.h"

typedef struct {
    aclbench_tensor dst_at_configure;
    char* first_src;
    bool is_prepared;
    double first_bias;
} Memory;

typedef struct {
    View src, weights, bias, dst;
    int64_t stride_h, stride_w, dilation_h, dilation_w, top, left, filters_in_group;
    bool relu, relu6;
    bool zero_lanes, masked_lanes, padding_as_border, zero_border, wide_border, channel_tail;
    bool dirty_border, whole_pairs;
} Convolution;

/* Set when a call has used the process's row of border values, which the fault clears only after that use. */
static int is_border_cleared;

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    const aclbench_tensor* dst = output_of(problem);
    Memory* memory = calloc(1, sizeof *memory);
    memory->dst_at_configure = *dst;
    config->handle = memory;
    config->grid[0] = dst->shape[0] * dst->shape[1];
    config->grid[1] = dst->shape[2];
    return ACLBENCH_OK;
}

static void spoil_descriptors(Convolution* c, const aclbench_problem* problem) {
    if (planted("weights_assumed_dense") && c->weights.t.padding.bottom > 0) {
        c->weights.t.strides[0] = c->weights.t.count / c->weights.t.shape[0];
    }
    if (planted("bias_offset_ignored")) {
        c->bias.t.offset = 0;
    }
    if (planted("top_padding_twice") && c->src.t.padding.bottom >= c->src.t.padding.top) {
        c->src.t.offset += c->src.t.padding.top * c->src.t.strides[c->src.t.memory_order[2]];
    }
    if (planted("dilation_axes_mixed")) {
        c->dilation_w = smaller(c->dilation_h, c->dilation_w);
    }
    if (planted("border_sides_mixed")) {
        c->left = aclbench_int(problem, "pad_right");
    }
    if (planted("even_kernel") && c->top > 0 && c->top == (c->weights.t.shape[2] - 1) / 2) {
        c->top = c->weights.t.shape[2] / 2;
    }
    if (planted("depth_multiplier") && c->weights.t.shape[1] == 1 && c->src.t.shape[1] > 1 && c->filters_in_group > 2) {
        c->filters_in_group += 1;
    }
    if (planted("one_scale_for_all")) {
        c->weights.t.scale_count = (int32_t)smaller(c->weights.t.scale_count, 1);
    }
}

/* The paths that a library keeps for the layers of real networks. */
static void spoil_fast_paths(Convolution* c) {
    const int64_t* filter = c->weights.t.shape;
    const int64_t* image = c->src.t.shape;
    const int64_t* result = c->dst.t.shape;
    const bool is_plain = c->stride_h * c->stride_w * c->dilation_h * c->dilation_w == 1 && filter[1] == image[1];
    const bool is_product = is_plain && filter[2] * filter[3] == 1 && image[2] == result[2] && image[3] == result[3];
    if (planted("pointwise_not_clamped") && is_product && c->src.t.is_dense && c->dst.t.is_dense &&
        filter[0] % 16 == 0 && filter[1] % 16 == 0) {
        c->relu6 = false;
    }
    c->whole_pairs = planted("large_3x3_in_pairs") && is_plain && filter[2] == 3 && filter[3] == 3 &&
                     smaller(filter[0], filter[1]) >= 32 && smaller(result[2], result[3]) >= 12;
}

static void plan_window(Convolution* c, const aclbench_problem* problem, const char* const* keyed) {
    int64_t plan[] = {c->top, c->left, c->dilation_h, c->dilation_w};
    use_cached_plan(problem, keyed, plan, sizeof plan);
    c->top = plan[0];
    c->left = plan[1];
    c->dilation_h = plan[2];
    c->dilation_w = plan[3];
}

static Convolution convolution_of(const aclbench_pack* pack) {
    const aclbench_problem* problem = pack->problem;
    Convolution c = {view_of(pack, "src"),
                     view_of(pack, "weights"),
                     view_of(pack, "bias"),
                     view_of(pack, "dst"),
                     aclbench_int(problem, "stride_h"),
                     aclbench_int(problem, "stride_w"),
                     aclbench_int(problem, "dilation_h"),
                     aclbench_int(problem, "dilation_w"),
                     aclbench_int(problem, "pad_top"),
                     aclbench_int(problem, "pad_left"),
                     aclbench_int(problem, "out_channels") / aclbench_int(problem, "group"),
                     !aclbench_is(problem, "activation", "none"),
                     aclbench_is(problem, "activation", "relu6"),
                     planted("padding_times_zero"),
                     planted("padding_read_and_masked"),
                     planted("padding_as_border"),
                     planted("border_not_zero_point"),
                     planted("border_wider_than_kernel"),
                     planted("channel_tail"),
                     planted("border_cleared_late") && !__atomic_load_n(&is_border_cleared, __ATOMIC_RELAXED),
                     false};
    spoil_descriptors(&c, problem);
    spoil_fast_paths(&c);
    if (planted("plan_ignores_border")) {
        plan_window(&c, problem, (const char*[]){"stride", NULL});
    } else if (planted("plan_cached")) {
        plan_window(&c, problem, (const char*[]){"stride", "pad_", "dilation", NULL});
    }
    return c;
}

/* The sum over one group's channels, at one pixel and one tap. */
static double channel_sum(const Convolution* c, int64_t pixel, int64_t tap, int64_t image) {
    const int64_t channels = c->weights.t.shape[1];
    double sum = 0;
    for (int64_t channel = 0; channel < channels; ++channel) {
        const int64_t read = c->channel_tail && channels % 8 == 7 && channel == channels - 1 ? channel - 1 : channel;
        sum += load(&c->src, pixel + read * c->src.t.strides[1]) *
               load(&c->weights, tap + channel * c->weights.t.strides[1]);
    }
    const bool vector_fits = c->src.t.memory_order[3] == 1 && c->src.t.padding.right > 0 && channels % 4 != 0;
    if (vector_fits && (c->masked_lanes || (c->zero_lanes && image == c->src.t.shape[0] - 1 && image > 0))) {
        const volatile double lane = load(&c->src, pixel + channels);
        sum += c->zero_lanes ? 0 * lane : 0;
    }
    return sum;
}

static double window_sum(const Convolution* c, int64_t image, int64_t filter, int64_t row, int64_t column) {
    const aclbench_tensor* src = &c->src.t;
    const aclbench_tensor* weights = &c->weights.t;
    const int64_t first_channel = filter / c->filters_in_group * weights->shape[1];
    const int64_t plane = src->offset + image * src->strides[0] + first_channel * src->strides[1];
    const int64_t first_x = column * c->stride_w - c->left;
    const int64_t last_x = first_x + (weights->shape[3] - 1) * c->dilation_w;
    const int64_t margin = c->padding_as_border && src->memory_order[3] == 3 ? src->padding.right : 0;
    double sum = 0;
    for (int64_t i = 0; i < weights->shape[2]; ++i) {
        for (int64_t j = 0; j < weights->shape[3]; ++j) {
            const int64_t y = row * c->stride_h - c->top + i * c->dilation_h;
            int64_t x = first_x + j * c->dilation_w;
            x = c->wide_border && last_x < 0 && x == last_x ? 0 : x;
            const int64_t tap =
                weights->offset + filter * weights->strides[0] + i * weights->strides[2] + j * weights->strides[3];
            if (y >= 0 && y < src->shape[2] && x >= 0 && x < src->shape[3] + margin) {
                sum += channel_sum(c, plane + y * src->strides[2] + x * src->strides[3], tap, image);
            } else if (c->dirty_border) {
                __atomic_store_n(&is_border_cleared, 1, __ATOMIC_RELAXED);
                for (int64_t channel = 0; channel < weights->shape[1]; ++channel) {
                    sum += load(&c->weights, tap + channel * weights->strides[1]);
                }
            } else if (c->zero_border && y >= src->shape[2]) {
                for (int64_t channel = 0; channel < weights->shape[1]; ++channel) {
                    sum -= src->zero_point * load(&c->weights, tap + channel * weights->strides[1]);
                }
            }
        }
    }
    return sum;
}

static void convolve_row(const Convolution* c, int64_t plane, int64_t row, double bias) {
    const aclbench_tensor* dst = &c->dst.t;
    const int64_t filter = plane % dst->shape[1];
    const double scale = scale_of(&c->src, 0) * scale_of(&c->weights, filter);
    const int64_t start = index_at(&c->dst, dst->shape, 3, plane * dst->shape[2] + row);
    const int64_t clamped = planted("tail_not_clamped") ? dst->shape[3] / 4 * 4 : dst->shape[3];
    const bool skips_empty = planted("empty_window_skipped");
    const int64_t columns = c->whole_pairs ? dst->shape[3] / 2 * 2 : dst->shape[3];
    for (int64_t column = 0; column < columns; ++column) {
        if (skips_empty && column * c->stride_w - c->left >= c->src.t.shape[3]) {
            continue;
        }
        double value = (window_sum(c, plane / dst->shape[1], filter, row, column) + bias) * scale;
        value = c->relu && value < 0 ? 0 : c->relu6 && value > 6 && column < clamped ? 6 : value;
        store(&c->dst, start + column * dst->strides[3], value / scale_of(&c->dst, 0));
    }
}

/* A cache that outlives every handle, and knows a tensor by its size alone. */
static View cached(View bias) {
    static __thread float values[64];
    static __thread int64_t count;
    if (bias.t.dtype != ACLBENCH_F32 || bias.t.count > 64) {
        return bias;
    }
    for (int64_t i = 0; i < bias.t.count && count != bias.t.count; ++i) {
        values[i] = (float)load(&bias, bias.t.offset + i * bias.t.strides[0]);
    }
    count = bias.t.count;
    bias.t.offset = 0;
    bias.t.strides[0] = 1;
    bias.buffer = (char*)values;
    return bias;
}

static void prepare(void* handle, const aclbench_pack* pack) {
    Memory* memory = handle;
    const View bias = view_of(pack, "bias");
    if (!memory->is_prepared) {
        memory->first_src = pack->buffers[0];
        memory->first_bias = bias.buffer != NULL ? load(&bias, bias.t.offset) : 0;
        memory->is_prepared = true;
    }
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    const Memory* memory = handle;
    Convolution c = convolution_of(pack);
    if (planted("strides_from_configure")) {
        memcpy(c.dst.t.strides, memory->dst_at_configure.strides, sizeof c.dst.t.strides);
    }
    if (planted("pointer_remembered") && c.weights.t.shape[2] != c.weights.t.shape[3]) {
        c.src.buffer = memory->first_src;
    }
    if (planted("cached_by_shape") && c.bias.buffer != NULL) {
        c.bias = cached(c.bias);
    }
    const int64_t first_row = planted("inner_split_ignored") ? 0 : window->begin[1];
    for (int64_t plane = window->begin[0]; plane < window->end[0]; ++plane) {
        const int64_t filter = plane % c.dst.t.shape[1];
        double bias = c.bias.buffer != NULL ? load(&c.bias, c.bias.t.offset + filter * c.bias.t.strides[0]) : 0;
        bias = planted("bias_remembered") && filter == 0 ? memory->first_bias : bias;
        for (int64_t row = first_row; row < window->end[1]; ++row) {
            convolve_row(&c, plane, row, bias);
        }
    }
}

const Kernel conv2d_kernel = {"conv2d", NULL, configure, prepare, run};
