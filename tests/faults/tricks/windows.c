/* Correct kernels over sliding windows that work as libraries do. Each thread has its own part of the workspace. */
#include "planted.h"

/* ---- im2col: each patch is gathered once, with its border as zeros, for all the filters of its group. ---- */

static int64_t patch_size(const aclbench_problem* problem) {
    return problem->tensors[1]->count / problem->tensors[1]->shape[0];
}

/* A cell is one row of every output plane of one image. */
static aclbench_status configure_im2col(const aclbench_problem* problem, aclbench_config* config) {
    config->workspace_bytes = problem->threads * patch_size(problem) * (int64_t)sizeof(float);
    config->grid[0] = output_of(problem)->shape[0] * output_of(problem)->shape[2];
    return ACLBENCH_OK;
}

static void gather_patch(const View* src, const Axis* rows, const Axis* columns, int64_t plane, int64_t channels,
                         int64_t row, int64_t column, float* patch) {
    const int64_t* step = src->t.strides;
    for (int64_t channel = 0; channel < channels; ++channel) {
        for (int64_t i = 0; i < rows->kernel; ++i) {
            for (int64_t j = 0; j < columns->kernel; ++j) {
                const int64_t y = tap_position(rows, row, i);
                const int64_t x = tap_position(columns, column, j);
                const bool inside = y >= 0 && y < rows->input && x >= 0 && x < columns->input;
                *patch++ = inside ? (float)load(src, plane + channel * step[1] + y * step[2] + x * step[3]) : 0;
            }
        }
    }
}

static float filter_patch(const View* weights, int64_t filter, const float* patch, float sum) {
    const int64_t* shape = weights->t.shape;
    const int64_t* step = weights->t.strides;
    for (int64_t channel = 0; channel < shape[1]; ++channel) {
        for (int64_t i = 0; i < shape[2]; ++i) {
            const int64_t start = weights->t.offset + filter * step[0] + channel * step[1] + i * step[2];
            for (int64_t j = 0; j < shape[3]; ++j) {
                sum += *patch++ * (float)load(weights, start + j * step[3]);
            }
        }
    }
    return sum;
}

static void run_im2col(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const aclbench_problem* problem = pack->problem;
    const View src = view_of(pack, "src");
    const View weights = view_of(pack, "weights");
    const View bias = view_of(pack, "bias");
    const View dst = view_of(pack, "dst");
    const Axis rows = axis_of(problem, true);
    const Axis columns = axis_of(problem, false);
    const int64_t channels = weights.t.shape[1];
    const int64_t filters = dst.t.shape[1] / aclbench_int(problem, "group");
    const float least = aclbench_is(problem, "activation", "none") ? -INFINITY : 0;
    const float most = aclbench_is(problem, "activation", "relu6") ? 6 : INFINITY;
    float* patch = (float*)pack->workspace + window->thread * patch_size(problem);
    for (int64_t cell = window->begin[0]; cell < window->end[0]; ++cell) {
        const int64_t image = cell / dst.t.shape[2];
        const int64_t row = cell % dst.t.shape[2];
        const int64_t start = dst.t.offset + image * dst.t.strides[0] + row * dst.t.strides[2];
        for (int64_t column = 0; column < dst.t.shape[3]; ++column) {
            for (int64_t filter = 0; filter < dst.t.shape[1]; ++filter) {
                if (filter % filters == 0) {
                    const int64_t plane =
                        index_at(&src, src.t.shape, 2, image * src.t.shape[1] + filter / filters * channels);
                    gather_patch(&src, &rows, &columns, plane, channels, row, column, patch);
                }
                const double first = bias.buffer != NULL ? load(&bias, index_at(&bias, bias.t.shape, 1, filter)) : 0;
                const float sum = filter_patch(&weights, filter, patch, (float)first);
                store(&dst, start + filter * dst.t.strides[1] + column * dst.t.strides[3],
                      sum < least  ? least
                      : sum > most ? most
                                   : sum);
            }
        }
    }
}

const Kernel im2col_kernel = {"conv2d", takes_floats, configure_im2col, NULL, run_im2col};

/* ---- Separable pooling: down the columns, then along the row. An average multiplies by a reciprocal. ---- */

static aclbench_status configure_separable(const aclbench_problem* problem, aclbench_config* config) {
    config->workspace_bytes = problem->threads * problem->tensors[0]->shape[3] * (int64_t)sizeof(float);
    return split_by_rows(problem, config);
}

static int64_t counted_taps(const Axis* axis, int64_t output, bool counts_border) {
    int64_t count = 0;
    for (int64_t tap = 0; tap < axis->kernel; ++tap) {
        const int64_t at = tap_position(axis, output, tap);
        count += counts_border ? at < axis->input + axis->after : at >= 0 && at < axis->input;
    }
    return count;
}

static float pool_line(const View* line, int64_t start, int64_t step, const Axis* axis, int64_t output, bool averages) {
    float result = averages ? 0 : -INFINITY;
    for (int64_t tap = 0; tap < axis->kernel; ++tap) {
        const int64_t at = tap_position(axis, output, tap);
        if (at >= 0 && at < axis->input) {
            const float value = (float)load(line, start + at * step);
            result = averages ? result + value : (float)larger_or_nan(result, value);
        }
    }
    return result;
}

static void run_separable(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View dst = view_of(pack, "dst");
    const Axis rows = axis_of(pack->problem, true);
    const Axis columns = axis_of(pack->problem, false);
    const bool averages = aclbench_is(pack->problem, "mode", "avg");
    const bool counts_border = aclbench_int(pack->problem, "count_include_pad");
    float* pooled = (float*)pack->workspace + window->thread * columns.input;
    const View pooled_view = {.t = {.dtype = ACLBENCH_F32}, .buffer = (char*)pooled};
    for (int64_t cell = window->begin[0]; cell < window->end[0]; ++cell) {
        const int64_t row = cell % dst.t.shape[2];
        const int64_t plane = index_at(&src, dst.t.shape, 2, cell / dst.t.shape[2]);
        for (int64_t x = 0; x < columns.input; ++x) {
            pooled[x] = pool_line(&src, plane + x * src.t.strides[3], src.t.strides[2], &rows, row, averages);
        }
        const int64_t height = counted_taps(&rows, row, counts_border);
        const int64_t start = index_at(&dst, dst.t.shape, 3, cell);
        for (int64_t column = 0; column < dst.t.shape[3]; ++column) {
            const float factor = averages ? 1 / (float)(height * counted_taps(&columns, column, counts_border)) : 1;
            store(&dst, start + column * dst.t.strides[3],
                  pool_line(&pooled_view, 0, 1, &columns, column, averages) * factor);
        }
    }
}

const Kernel separable_kernel = {"pool2d", takes_floats, configure_separable, NULL, run_separable};
