#include <numeric>

#include "base/arithmetic.h"
#include "ops/conv_transpose/conv_transpose.h"
#include "ops/kernels/phased_convolution.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"
#include "ops/spec/products.h"
#include "ops/spec/spatial_window.h"

namespace aclbench::conv_transpose {
namespace {

std::vector<Dims> input_shapes(const Value& keys) {
    const Dims shape = spatial_shape(keys, 1);
    const int64_t filters = keys.at("out_channels").integer();
    return {shape, weights_shape(keys, shape[1], filters / checked_group(keys)), {filters}};
}

/// Before the pads are cut off.
int64_t full_extent(const WindowAxis& axis, int64_t extra) {
    return checked_add(checked_mul(axis.input - 1, axis.stride), checked_add(axis.reach(), extra));
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const SpatialWindow window = spatial_window(problem);
    const Dims extra = per_axis(problem, "output_padding", 2);
    Dims shape{problem.tensors[0].shape[0], problem.integer("out_channels")};
    for (size_t index = 0; index < window.size(); ++index) {
        const WindowAxis& axis = window[index];
        const int64_t full = full_extent(axis, extra[index]);
        checked_add(full, checked_mul(axis.stride, 2));  // No position overflows.
        shape.push_back(full - checked_add(axis.before, axis.after));
        require(shape.back() > 0, "pads of {} and {} leave nothing of the output's {} of {}", axis.before, axis.after,
                axis_name(window, index), full);
    }
    return {shape};
}

double flops(const Problem& problem) {
    return 2 * static_cast<double>(problem.tensors[0].count()) * static_cast<double>(problem.tensors[1].shape[1]) *
           static_cast<double>(tap_count(spatial_window(problem)));
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const auto axes = random.pick<int64_t>({1, 2, 2, 2, 3});
    SpatialWindow window = random_spatial_window(random, axes, max_steps / 64);
    if (random.chance(0.3)) {
        const auto stride = random.pick<int64_t>({2, 2, 2, axes < 3 ? 4 : 2});
        const int64_t border = random.chance(0.5) ? stride / 2 : 0;
        window.assign(axes, {1, stride + 2 * border, stride, 1, border, border});
    }
    int64_t phases = 1;
    for (const WindowAxis& axis : window) {
        phases *= axis.stride;
    }
    const auto sizes = ConvolutionSizes::random(random, axes, max_steps / std::max(tap_count(window), 4 * phases));
    Dims extra;
    for (WindowAxis& axis : window) {
        axis.input = sizes.positions[extra.size()];
        extra.push_back(random.pick<int64_t>({0, 0, 0, axis.stride - 1, random.between(0, axis.stride + 1)}));
        const int64_t room = full_extent(axis, extra.back()) - 1;
        axis.before = std::min(axis.before, room);
        axis.after = std::min(axis.after, room - axis.before);
    }
    return sizes.keys(window, random).set("output_padding", extra);
}

}  // namespace

int64_t most_terms(const Problem& problem) {
    int64_t terms = problem.tensors[0].shape[1] / problem.integer("group");
    for (const WindowAxis& axis : spatial_window(problem)) {
        terms *= std::min(ceil_div(axis.kernel, axis.stride / std::gcd(axis.stride, axis.dilation)), axis.input);
    }
    return terms;
}

Operator schema() {
    return {
        .name = "conv_transpose",
        .known_as = {"deconv", "convtranspose", "transposeconv"},
        .keys = convolution_keys({per_axis_key("output_padding", 0, 0, {"adj"}, 2)}),
        .tensors = convolution_tensors(),
        .dtypes = float_dtypes(),
        .is_product = true,
        .real_layers = {"shape: [[1, 128, 64, 64], [1, 64, 8, 16, 16]], out_channels: 64, kernel: 2, stride: 2",
                        "shape: [1, 256, 16, 16], out_channels: 128, kernel: 4, stride: 2, pad_before: 1, pad_after: 1",
                        "shape: [1, 64, 56, 56], out_channels: 32, kernel: 3, stride: 2, pad_before: 1, pad_after: 1, "
                        "output_padding: 1",
                        "shape: [1, 512, 100], out_channels: 256, kernel: 16, stride: 8, pad_before: 4, pad_after: 4"},
        .reference = {.compute = reference},
        .input_shapes = input_shapes,
        .output_shapes = output_shapes,
        .data_recipes =
            [](const Problem& problem, DType accumulator) {
                return product_recipes(problem, most_terms(problem), false, accumulator);
            },
        .flops = flops,
        .generate = generate};
}

std::vector<CpuImplementation> cpu_implementations() {
    return phased::on_cpu();
}

std::vector<OpenClImplementation> opencl_implementations() {
    return phased::on_opencl();
}

}  // namespace aclbench::conv_transpose
