#include "ops/conv2d/cpu.h"

#include "ops/common/cpu_product.h"
#include "ops/conv2d/conv2d.h"

namespace aclbench::conv2d {
namespace {

/// A stride or dilation that has no effect may be huge, and must not be multiplied by anything.
WindowAxis without_idle_steps(WindowAxis axis, int64_t outputs) {
    axis.stride = outputs > 1 ? axis.stride : 1;
    axis.dilation = axis.kernel > 1 ? axis.dilation : 1;
    return axis;
}

std::unique_ptr<Kernel> configure_direct(const Problem& problem) {
    return cpu::make_direct_product(problem, cpu_convolution(problem));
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
    return {cpu_depthwise(), cpu_winograd(), {.name = "direct", .configure = configure_direct}};
}

}  // namespace aclbench::conv2d
