/* resize, conv_transpose, conv3d and pool3d, each in one cell. */
#include "planted.h"

static aclbench_status validate_resize(const aclbench_problem* problem) {
    const bool is_plain =
        aclbench_is(problem, "coordinates", "half_pixel") || aclbench_is(problem, "coordinates", "asymmetric");
    return is_plain && !aclbench_is(problem, "mode", "cubic") && !aclbench_int(problem, "antialias")
               ? takes_floats(problem)
               : "takes only nearest and linear, with half_pixel or asymmetric coordinates";
}

typedef struct {
    View src, dst;
    /* From one output to the next, in the input. */
    float steps[ACLBENCH_MAX_RANK];
    float shift;
    bool is_linear, rounds_down, rounds_up, prefers_ceil;
} Resizing;

/* Interpolates along the axes up to `axis`. Unlike the built-in kernels, it multiplies by the scale's reciprocal. */
static float resized(const Resizing* r, int axis, int64_t position, int64_t index) {
    if (axis < 0) {
        return (float)load(&r->src, index);
    }
    const int64_t last = r->src.t.shape[axis] - 1, output = position % r->dst.t.shape[axis];
    const float at = fminf(fmaxf(((float)output + r->shift) * r->steps[axis] - r->shift, 0), (float)last);
    const int64_t low = (int64_t)at;
    const float fraction = planted("weights_in_half") ? (float)round_to_bits(at - (float)low, 11) : at - (float)low;
    const bool goes_up =
        r->rounds_up ? fraction > 0 : !r->rounds_down && (fraction > 0.5F || (fraction == 0.5F && r->prefers_ceil));
    position /= r->dst.t.shape[axis];
    if (!r->is_linear || fraction == 0) {
        return resized(r, axis - 1, position, index + (low + goes_up) * r->src.t.strides[axis]);
    }
    const float first = resized(r, axis - 1, position, index + low * r->src.t.strides[axis]);
    return first + fraction * (resized(r, axis - 1, position, index + (low + 1) * r->src.t.strides[axis]) - first);
}

static void run_resize(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle, (void)window;
    const aclbench_problem* problem = pack->problem;
    Resizing r = {view_of(pack, "src"),
                  view_of(pack, "dst"),
                  {1, 1},
                  aclbench_is(problem, "coordinates", "half_pixel") ? 0.5F : 0,
                  aclbench_is(problem, "mode", "linear"),
                  aclbench_is(problem, "rounding", "floor"),
                  aclbench_is(problem, "rounding", "ceil"),
                  aclbench_is(problem, "rounding", "round_prefer_ceil") || planted("ties_round_up")};
    for (int axis = 2; axis < r.dst.t.rank; ++axis) {
        const char name[] = {'s', 'c', 'a', 'l', 'e', (char)('0' + axis - 2), 0};
        r.steps[axis] = planted("scale_from_sizes") ? (float)r.src.t.shape[axis] / (float)r.dst.t.shape[axis]
                                                    : (float)(1 / aclbench_real(problem, name));
    }
    for (int64_t position = 0; position < r.dst.t.count; ++position) {
        store(&r.dst, index_at(&r.dst, r.dst.t.shape, r.dst.t.rank, position),
              resized(&r, r.dst.t.rank - 1, position, r.src.t.offset));
    }
}

typedef struct {
    Axis axes[3];
    int count;
    int64_t taps;
    bool is_transposed;
} Window;

static Window window_of(const aclbench_problem* problem) {
    Window w = {
        .count = problem->tensors[0]->rank - 2, .taps = 1, .is_transposed = strcmp(problem->op, "conv_transpose") == 0};
    for (int axis = 0; axis < w.count; ++axis) {
        w.axes[axis] =
            (Axis){problem->tensors[0]->shape[axis + 2],
                   aclbench_int_at(problem, "kernel", axis),
                   aclbench_int_at(problem, "stride", axis),
                   aclbench_int_at(problem, "dilation", axis),
                   aclbench_int_at(problem,
                                   planted("depth_border_from_after") && axis == 0 ? "pad_after" : "pad_before", axis),
                   aclbench_int_at(problem, "pad_after", axis)};
        w.taps *= w.axes[axis].kernel;
    }
    return w;
}

/* The position in a volume of the input that a tap of an output reads, or -1. */
static int64_t tapped(const Window* w, const aclbench_tensor* dst, int64_t position, int64_t tap) {
    int64_t found = 0, step = 1;
    for (int index = w->count - 1; index >= 0; --index) {
        const Axis* axis = &w->axes[index];
        const int64_t output = position % dst->shape[index + 2];
        const int64_t dilation = planted("dilation_lost_under_stride") && axis->stride > 1 ? 1 : axis->dilation;
        const int64_t spread = output + axis->before - tap % axis->kernel * dilation;
        const int64_t at = !w->is_transposed            ? tap_position(axis, output, tap % axis->kernel)
                           : spread % axis->stride == 0 ? spread / axis->stride
                                                        : -1;
        if (at < 0 || at >= axis->input) {
            return -1;
        }
        found += at * step;
        step *= axis->input;
        position /= dst->shape[index + 2];
        tap /= axis->kernel;
    }
    return found;
}

static void run_convolution(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle, (void)window;
    const View src = view_of(pack, "src"), weights = view_of(pack, "weights"), bias = view_of(pack, "bias"),
               dst = view_of(pack, "dst");
    const Window w = window_of(pack->problem);
    const int64_t groups = aclbench_int(pack->problem, "group");
    const int64_t channels = src.t.shape[1] / groups, filters = dst.t.shape[1] / groups;
    const int64_t inputs = src.t.count / src.t.shape[0] / src.t.shape[1],
                  outputs = dst.t.count / dst.t.shape[0] / dst.t.shape[1];
    for (int64_t position = 0; position < dst.t.count; ++position) {
        const int64_t filter = position / outputs % dst.t.shape[1];
        const int64_t first_input = position / outputs / filters * channels * inputs;
        float sum = 0;
        bool is_reached = false;
        for (int64_t tap = 0; tap < w.taps; ++tap) {
            const int64_t at = tapped(&w, &dst.t, position, tap);
            is_reached |= at >= 0;
            for (int64_t channel = 0; at >= 0 && channel < channels; ++channel) {
                const int64_t pair = w.is_transposed
                                         ? (filter / filters * channels + channel) * filters + filter % filters
                                         : filter * channels + channel;
                sum += (float)load(&src, index_at(&src, src.t.shape, src.t.rank, first_input + channel * inputs + at)) *
                       (float)load(&weights, index_at(&weights, weights.t.shape, weights.t.rank, pair * w.taps + tap));
            }
        }
        if (bias.buffer != NULL && (is_reached || !planted("gaps_lack_bias"))) {
            sum += (float)load(&bias, index_at(&bias, bias.t.shape, 1, filter));
        }
        store(&dst, index_at(&dst, dst.t.shape, dst.t.rank, position), sum);
    }
}

static aclbench_status validate_pool3d(const aclbench_problem* problem) {
    return aclbench_is(problem, "mode", "max") && !aclbench_int(problem, "column_major")
               ? takes_floats(problem)
               : "takes only maxima, in row-major order";
}

static void run_pool3d(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle, (void)window;
    const View src = view_of(pack, "src"), dst = view_of(pack, "dst"), indices = view_of(pack, "indices");
    const Window w = window_of(pack->problem);
    const int64_t inputs = src.t.shape[2] * src.t.shape[3] * src.t.shape[4],
                  outputs = dst.t.shape[2] * dst.t.shape[3] * dst.t.shape[4];
    for (int64_t position = 0; position < dst.t.count; ++position) {
        double largest = 0;
        int64_t place = -1;
        for (int64_t tap = 0; tap < w.taps; ++tap) {
            const int64_t at = tapped(&w, &dst.t, position, tap);
            const double value =
                at < 0 ? 0 : load(&src, index_at(&src, src.t.shape, 5, position / outputs * inputs + at));
            if (at >= 0 && (place < 0 || (!(value <= largest) && !isnan(largest)))) {
                largest = value;
                place = position / outputs * inputs + at;
            }
        }
        store(&dst, index_at(&dst, dst.t.shape, 5, position), largest);
        if (indices.buffer != NULL) {
            ((int64_t*)indices.buffer)[index_at(&indices, dst.t.shape, 5, position)] =
                planted("index_within_image") ? place % (src.t.shape[1] * inputs) : place;
        }
    }
}

const Kernel resize_kernel = {"resize", validate_resize, NULL, NULL, run_resize};
const Kernel conv_transpose_kernel = {"conv_transpose", takes_floats, NULL, NULL, run_convolution};
const Kernel conv3d_kernel = {"conv3d", takes_floats, NULL, NULL, run_convolution};
const Kernel pool3d_kernel = {"pool3d", validate_pool3d, NULL, NULL, run_pool3d};
