#include "ops/spec/reference.h"

#include "ops/conv2d/conv2d.h"
#include "ops/spec/sliding_window.h"

namespace aclbench::conv2d {
namespace {

/// A column is an output pixel, and a term is one tap of one of the group's input channels. The border reads as 0.
void gather_taps(const Geometry& g, const double* group_source, Panel& panel) {
    const int64_t taps = g.kernel_h * g.kernel_w;
    const int64_t columns = panel.columns;
    int64_t tops[Panel::max_columns];
    int64_t lefts[Panel::max_columns];
    for (int64_t column = 0; column < columns; ++column) {
        const int64_t pixel = panel.first_column + column;
        tops[column] = pixel / g.out_w * g.stride_h - g.pad_top;
        lefts[column] = pixel % g.out_w * g.stride_w - g.pad_left;
    }
    // A tap's places in a plane are the same for every channel.
    for (int64_t first = 0; first < std::min(taps, panel.terms); ++first) {
        const int64_t term = panel.first_term + first;
        const int64_t down = term % taps / g.kernel_w * g.dilation_h;
        const int64_t across = term % g.kernel_w * g.dilation_w;
        int64_t places[Panel::max_columns];
        for (int64_t column = 0; column < columns; ++column) {
            const int64_t y = tops[column] + down;
            const int64_t x = lefts[column] + across;
            places[column] = y >= 0 && y < g.in_h && x >= 0 && x < g.in_w ? y * g.in_w + x : -1;
        }
        for (int64_t index = first, channel = term / taps; index < panel.terms; index += taps, ++channel) {
            const double* plane = group_source + channel * g.in_h * g.in_w;
            for (int64_t column = 0; column < columns; ++column) {
                panel.values[index][column] = places[column] >= 0 ? plane[places[column]] : 0;
            }
        }
    }
}

/// A kernel may multiply the border's zeros or skip them. With a weight that is not finite, the results then differ.
void leave_border_open(const Geometry& g, int64_t terms, const ReferenceJob& job) {
    const int64_t pixels = g.out_h * g.out_w;
    const SlidingWindow window = SlidingWindow::of(job.problem);
    const bool has_border = g.pad_top + g.pad_left + g.pad_bottom + g.pad_right > 0;
    for (int64_t filter = 0; has_border && filter < g.out_channels; ++filter) {
        // One weight that is not finite leaves none of its filter's results finite.
        if (std::isfinite(job.outputs[0].values[filter * pixels]) ||
            std::ranges::all_of(job.values[1].subspan(filter * terms, terms),
                                [](double w) { return std::isfinite(w); })) {
            continue;
        }
        for (int64_t pixel = 0; pixel < g.batch * pixels; ++pixel) {
            if (window.rows.touches_border(pixel % pixels / g.out_w) ||
                window.columns.touches_border(pixel % g.out_w)) {
                job.outputs[0].error_bounds[(pixel / pixels * g.out_channels + filter) * pixels + pixel % pixels] =
                    HUGE_VALF;
            }
        }
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Geometry g = geometry(job.problem);
    const int64_t channels = g.in_channels / g.group;
    const int64_t filters = g.out_channels / g.group;
    const int64_t terms = channels * g.kernel_h * g.kernel_w;

    // One product for each group of each image: its filters times its windows.
    MatrixProducts products{
        .matrices = g.batch * g.group, .rows = filters, .columns = g.out_h * g.out_w, .terms = terms};
    products.left = [&](int64_t matrix) { return job.values[1].data() + matrix % g.group * filters * terms; };
    products.left_row_step = terms;
    products.left_term_step = 1;
    products.right = [&](Panel& panel) {
        gather_taps(g, job.values[0].data() + panel.matrix * channels * g.in_h * g.in_w, panel);
    };
    if (g.has_bias) {
        products.bias = [&](int64_t matrix) { return &job.values[2][matrix % g.group * filters]; };
        products.bias_row_step = 1;
    }
    multiply(products, job);
    leave_border_open(g, terms, job);

    if (g.activation != Activation::none && !job.sums_only) {
        const double ceiling = g.activation == Activation::relu6 ? 6 : HUGE_VAL;
        for (double& value : job.outputs[0].values) {
            value = std::clamp(value, 0.0, ceiling);
        }
    }
}

}  // namespace aclbench::conv2d
