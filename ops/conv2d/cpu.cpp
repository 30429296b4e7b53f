#include "ops/conv2d/cpu.h"

#include "ops/conv2d/conv2d.h"
#include "ops/kernels/cpu/product.h"
#include "ops/spec/quantization.h"

namespace aclbench::conv2d {
namespace {

/// A stride or dilation that has no effect may be huge, and must not be multiplied by anything.
WindowAxis without_idle_steps(WindowAxis axis, int64_t outputs) {
    axis.stride = outputs > 1 ? axis.stride : 1;
    axis.dilation = axis.kernel > 1 ? axis.dilation : 1;
    return axis;
}

/// Whether the filters, as a matrix, can multiply whole planes of nchw tensors, which spares transposing both.
bool multiplies_planes(const Problem& problem, const cpu::Convolution& c) {
    constexpr int64_t item = sizeof(float);
    const auto is_pointwise = [](const WindowAxis& axis) {
        return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 && axis.after == 0;
    };
    const auto has_planes = [&](const cpu::ImageSteps& steps) {
        return steps.column == item && steps.row == c.out_w * item;
    };
    const TensorDesc* bias = problem.find("bias");
    const int64_t plane = c.out_h * c.out_w;
    const bool fills_vectors = plane % 16 == 0 || plane >= 400;
    return problem.dtype() == DType::f32 && c.groups == 1 && is_pointwise(c.rows) && is_pointwise(c.columns) &&
           has_planes(c.src) && has_planes(c.dst) && fills_vectors && (bias == nullptr || bias->strides[0] == 1);
}

cpu::Convolution product_of_planes(const cpu::Convolution& c) {
    return {.groups = c.images,
            .channels = c.channels,
            .filters = c.out_h * c.out_w,
            .columns = {.input = c.filters},
            .out_w = c.filters,
            .src = {.column = c.weights.image, .channel = c.weights.channel},
            .weights = {.group = c.src.image, .image = c.src.column, .channel = c.src.channel},
            .dst = {.group = c.dst.image, .column = c.dst.channel, .channel = c.dst.column},
            .activation = c.activation,
            .is_transposed = true};
}

void require_short_sums(const Problem& problem) {
    const TensorDesc& weights = problem.tensors[1];
    require_sums_fit_32_bits(problem, weights.count() / weights.shape[0]);
}

std::unique_ptr<Kernel> configure_direct(const Problem& problem) {
    const cpu::Convolution c = cpu_convolution(problem);
    return cpu::make_direct_product(problem, multiplies_planes(problem, c) ? product_of_planes(c) : c);
}

}  // namespace

cpu::Convolution cpu_convolution(const Problem& problem) {
    const Geometry g = geometry(problem);
    const SlidingWindow window = SlidingWindow::of(problem);
    cpu::Convolution c{.groups = g.group,
                       .images = g.batch,
                       .channels = g.in_channels / g.group,
                       .filters = g.out_channels / g.group,
                       .rows = without_idle_steps(window.rows, g.out_h),
                       .columns = without_idle_steps(window.columns, g.out_w),
                       .out_h = g.out_h,
                       .out_w = g.out_w,
                       .src = cpu::steps_of(problem.tensors[0]),
                       .weights = cpu::steps_of(problem.tensors[1]),
                       .dst = cpu::steps_of(problem.output())};
    c.src.group = c.channels * c.src.channel;
    c.weights.group = c.filters * c.weights.image;
    c.dst.group = c.filters * c.dst.channel;
    c.filters_between_groups = c.filters;
    if (g.activation != Activation::none) {
        c.activation = {0, g.activation == Activation::relu6 ? 6 : HUGE_VALF};
    }
    return c;
}

std::vector<CpuImplementation> cpu_implementations() {
    return {cpu_depthwise(),
            cpu_winograd(),
            {.name = "direct", .configure = configure_direct, .rules = require_short_sums}};
}

}  // namespace aclbench::conv2d
