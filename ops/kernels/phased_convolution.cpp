#include "ops/kernels/phased_convolution.h"

#include <numeric>

#include "base/arithmetic.h"
#include "ops/spec/spatial_window.h"

namespace aclbench::phased {
namespace {

std::vector<Phase> transposed_phases(const WindowAxis& axis, int64_t outputs) {
    const int64_t common = std::gcd(axis.stride, axis.dilation);
    const int64_t tap_step = axis.stride / common;
    std::vector<Phase> phases;
    for (int64_t tap = 0; tap < std::min(axis.kernel, tap_step); ++tap) {
        const int64_t first = ((tap * axis.dilation - axis.before) % axis.stride + axis.stride) % axis.stride;
        const int64_t taps = ceil_div(axis.kernel - tap, tap_step);
        // A later tap reads an earlier input, so the window runs through the taps backwards.
        const int64_t last_tap = tap + (taps - 1) * tap_step;
        const int64_t start = (first + axis.before - last_tap * axis.dilation) / axis.stride;
        if (first < outputs && start < axis.input) {
            const int64_t skipped = std::max<int64_t>(start, 0);
            phases.push_back({{axis.input - skipped, taps, 1, axis.dilation / common, skipped - start},
                              ceil_div(outputs - first, axis.stride),
                              skipped,
                              first,
                              axis.stride,
                              last_tap,
                              -tap_step});
        }
    }
    return phases;
}

/// A step that is never taken may be huge, and must not be multiplied by anything.
void drop_idle_steps(Phase& phase) {
    if (phase.outputs == 1) {
        phase.window.stride = phase.output_step = 1;
    }
    if (phase.window.kernel == 1) {
        phase.window.dilation = phase.tap_step = 1;
    }
}

View view_of(const TensorDesc& tensor) {
    const auto step = [&](int axis) { return tensor.shape[axis] > 1 ? tensor.strides[axis] : 1; };
    View view{.offset = tensor.offset, .image = step(0), .channel = step(1)};
    for (int axis = 2; axis < tensor.rank(); ++axis) {
        view.space[axis + 3 - tensor.rank()] = step(axis);
    }
    return view;
}

/// Gives the axes, which come outermost first, the steps of a dense output.
indexed::Copy dense_copy(int64_t item_bytes, std::vector<indexed::Axis> axes, int64_t offset) {
    int64_t step = 1;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        axis->dst = std::exchange(step, checked_mul(step, axis->extent));
    }
    return {.item_bytes = item_bytes, .axes = std::move(axes), .first = {.src = offset}};
}

}  // namespace

Operands Operands::in_phase(size_t axis, const Phase& phase) const {
    Operands seen = *this;
    seen.src.offset += phase.first_input * src.space[axis];
    seen.weights.offset += phase.first_tap * weights.space[axis];
    seen.weights.space[axis] *= phase.tap_step;
    seen.dst.offset += phase.first_output * dst.space[axis];
    seen.dst.space[axis] *= phase.output_step;
    return seen;
}

bool Convolution::has_gaps() const {
    PerAxis covered{};
    for (size_t axis = 0; axis < covered.size(); ++axis) {
        for (const Phase& phase : phases[axis]) {
            covered[axis] += phase.outputs;
        }
    }
    return covered != outputs;
}

Convolution convolution_of(const Problem& problem) {
    const bool is_transposed = problem.op == "conv_transpose";
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    const int64_t groups = problem.integer("group");
    Convolution c{.item_bytes = dst.item_bytes(),
                  .groups = groups,
                  .images = src.shape[0],
                  .filters = dst.shape[1] / groups,
                  .has_depth = src.rank() == 5,
                  .operands = {view_of(src), view_of(problem.tensors[1]), view_of(dst), src.shape[1] / groups}};
    Operands& views = c.operands;
    views.src.group = views.channels * views.src.channel;
    views.dst.group = c.filters * views.dst.channel;
    views.weights.group = (is_transposed ? views.channels : c.filters) * views.weights.image;
    if (is_transposed) {
        std::swap(views.weights.image, views.weights.channel);
    }
    SpatialWindow window = spatial_window(problem);
    std::copy(dst.shape.begin() + 2, dst.shape.end(), c.outputs.end() - std::ssize(window));
    window.insert(window.begin(), 3 - window.size(), {});
    for (size_t axis = 0; axis < window.size(); ++axis) {
        c.inputs[axis] = window[axis].input;
        c.taps[axis] = window[axis].kernel;
        c.phases[axis] = is_transposed ? transposed_phases(window[axis], c.outputs[axis])
                                       : std::vector<Phase>{{window[axis], c.outputs[axis]}};
        std::ranges::for_each(c.phases[axis], drop_idle_steps);
    }
    return c;
}

Stack::Stack(const Convolution& c, const Phase& depth) : operands(c.operands.in_phase(0, depth)) {
    const WindowAxis& window = depth.window;
    const View from = operands.src;
    const int64_t plane = from.space[0];
    src = dense_copy(c.item_bytes,
                     {{.extent = c.images, .src = from.image},
                      {.extent = depth.outputs, .src = checked_mul(window.stride, plane), .mask = window.stride},
                      {.extent = c.inputs[1], .src = from.space[1]},
                      {.extent = c.inputs[2], .src = from.space[2]},
                      {.extent = c.groups, .src = from.group},
                      {.extent = window.kernel, .src = checked_mul(window.dilation, plane), .mask = window.dilation},
                      {.extent = operands.channels, .src = from.channel}},
                     from.offset - checked_mul(window.before, plane));
    src.first.mask = -window.before;
    src.mask_length = window.input;
    const View taps = operands.weights;
    weights = dense_copy(c.item_bytes,
                         {{.extent = c.groups, .src = taps.group},
                          {.extent = c.filters, .src = taps.image},
                          {.extent = c.taps[1], .src = taps.space[1]},
                          {.extent = c.taps[2], .src = taps.space[2]},
                          {.extent = window.kernel, .src = taps.space[0]},
                          {.extent = operands.channels, .src = taps.channel}},
                         taps.offset);
    operands.src = {0, src.axes[4].dst, src.axes[1].dst, 1, {0, src.axes[2].dst, src.axes[3].dst}};
    operands.weights = {0, weights.axes[0].dst, weights.axes[1].dst, 1, {0, weights.axes[2].dst, weights.axes[3].dst}};
    operands.channels *= window.kernel;
}

}  // namespace aclbench::phased
