#include <algorithm>
#include <cmath>

#include "ops/kernels/phased_convolution.h"
#include "ops/spec/keys.h"
#include "ops/spec/products.h"
#include "ops/spec/reference.h"
#include "ops/spec/spatial_window.h"

namespace aclbench::conv3d {
namespace {

std::vector<Dims> input_shapes(const Value& keys) {
    const Dims shape = spatial_shape(keys, 3);
    const int64_t filters = keys.at("out_channels").integer();
    return {shape, weights_shape(keys, filters, shape[1] / checked_group(keys)), {filters}};
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const SpatialWindow window = spatial_window(problem);
    Dims shape{problem.tensors[0].shape[0], problem.tensors[1].shape[0]};
    for (size_t axis = 0; axis < window.size(); ++axis) {
        shape.push_back(window[axis].outputs(axis_name(window, axis)));
    }
    return {shape};
}

/// A column is an output voxel, and a term is one tap of one of the group's input channels. The border reads as 0.
void gather_taps(const SpatialWindow& window, const Dims& outputs, const double* source, Panel& panel) {
    const int64_t taps = tap_count(window);
    const int64_t volume = window[0].input * window[1].input * window[2].input;
    for (int64_t column = 0; column < panel.columns; ++column) {
        const Dims voxel = coordinates_of(panel.first_column + column, outputs);
        // A tap's place is the same for every channel.
        for (int64_t first = 0; first < std::min(taps, panel.terms); ++first) {
            int64_t place = 0;
            bool is_inside = true;
            for (int64_t axis = 2, tap = panel.first_term + first, step = 1; axis >= 0 && is_inside; --axis) {
                const int64_t at = window[axis].start(voxel[axis]) + tap % window[axis].kernel * window[axis].dilation;
                is_inside = at >= 0 && at < window[axis].input;
                place += is_inside ? at * step : 0;
                step *= window[axis].input;
                tap /= window[axis].kernel;
            }
            place += (panel.first_term + first) / taps * volume;
            for (int64_t term = first; term < panel.terms; term += taps, place += volume) {
                panel.values[term][column] = is_inside ? source[place] : 0;
            }
        }
    }
}

void reference(const ReferenceJob& job) {
    const SpatialWindow window = spatial_window(job.problem);
    const Dims& shape = job.problem.output().shape;
    const Dims outputs(shape.begin() + 2, shape.end());
    const int64_t group = job.problem.integer("group");
    const int64_t filters = shape[1] / group;
    const int64_t terms = std::ssize(job.values[1]) / shape[1];
    MatrixProducts products{
        .matrices = shape[0] * group, .rows = filters, .columns = element_count(outputs), .terms = terms};
    products.left = [&](int64_t matrix) { return &job.values[1][matrix % group * filters * terms]; };
    products.left_row_step = terms;
    products.left_term_step = 1;
    products.right = [&](Panel& panel) {
        gather_taps(window, outputs, &job.values[0][std::ssize(job.values[0]) / products.matrices * panel.matrix],
                    panel);
    };
    if (job.problem.flag("has_bias")) {
        products.bias = [&](int64_t matrix) { return &job.values[2][matrix % group * filters]; };
        products.bias_row_step = 1;
    }
    multiply(products, job);

    // A kernel may multiply the border's zeros or skip them. With a weight that is not finite, the results then differ.
    for (int64_t volume = 0; volume < shape[0] * shape[1]; ++volume) {
        const auto is_finite = [](double weight) { return std::isfinite(weight); };
        if (is_finite(job.outputs[0].values[volume * products.columns]) ||
            std::ranges::all_of(job.values[1].subspan(volume % shape[1] * terms, terms), is_finite)) {
            continue;
        }
        for (int64_t at = volume * products.columns; at < (volume + 1) * products.columns; ++at) {
            if (spatial_window_touches_border(job.problem, coordinates_of(at, shape))) {
                job.outputs[0].error_bounds[at] = HUGE_VALF;
            }
        }
    }
}

DataRecipes data_recipes(const Problem& problem, DType accumulator) {
    int64_t terms = problem.tensors[1].shape[1];
    for (const WindowAxis& axis : spatial_window(problem)) {
        terms *= std::min(axis.kernel, (axis.input - 1) / axis.dilation + 1);
    }
    return product_recipes(problem, terms, false, accumulator);
}

double flops(const Problem& problem) {
    return flops_per_output(2.0 * static_cast<double>(problem.tensors[1].shape[1]) *
                            static_cast<double>(tap_count(spatial_window(problem))))(problem);
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    SpatialWindow window = random_spatial_window(random, 3, max_steps / 64);
    const int64_t skipped = window[0].stride * window[1].stride * window[2].stride;
    const auto sizes = ConvolutionSizes::random(random, 3, max_steps / std::max(tap_count(window), 4 * skipped));
    for (size_t axis = 0; axis < window.size(); ++axis) {
        fit_input(window[axis], sizes.positions[axis], random);
    }
    return sizes.keys(window, random);
}

}  // namespace

Operator schema() {
    return {.name = "conv3d",
            .keys = convolution_keys(),
            .tensors = convolution_tensors(),
            .dtypes = float_dtypes(),
            .is_product = true,
            .axis_names = {"image", "channel", "plane", "row", "column"},
            .real_layers = {"shape: [1, 32, 16, 32, 32], out_channels: 64, kernel: 3, pad_before: 1, pad_after: 1",
                            "shape: [1, 3, 16, 224, 224], out_channels: 96, kernel: [2, 14, 14], stride: [2, 14, 14]",
                            "shape: [1, 144, 8, 28, 28], out_channels: 64, kernel: [3, 1, 1], pad_before: [1, 0, 0], "
                            "pad_after: [1, 0, 0]"},
            .reference = {.compute = reference},
            .input_shapes = input_shapes,
            .output_shapes = output_shapes,
            .data_recipes = data_recipes,
            .flops = flops,
            .touches_border = spatial_window_touches_border,
            .generate = generate};
}

std::vector<CpuImplementation> cpu_implementations() {
    return phased::on_cpu();
}

std::vector<OpenClImplementation> opencl_implementations() {
    return phased::on_opencl();
}

}  // namespace aclbench::conv3d
