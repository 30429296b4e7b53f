#include "ops/norm/layout.h"

namespace aclbench::norm {

StridedAxes gathering_axes(const TensorDesc& weights) {
    return elementwise_axes({weights, TensorDesc::dense("dense", Role::output, weights.dtype, weights.shape)});
}

Layout Layout::of(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    const Function function = function_of(problem);
    const int64_t first_shared = is_per_channel(function) ? 2 : problem.integer("axis");
    const Dims dense = dense_strides(src.shape);
    const auto axis_of = [&](int64_t axis, int64_t weight_stride) {
        return StridedAxis{src.shape[axis], {problem.output().strides[axis], src.strides[axis], weight_stride}};
    };
    Layout layout{.set_size = norm::set_size(problem),
                  .has_bias = problem.flag("has_bias"),
                  .centred = function != Function::rms,
                  .epsilon = static_cast<float>(problem.params.at("epsilon").real())};
    for (const TensorDesc& weights : problem.inputs().subspan(1)) {
        const StridedAxes axes = gathering_axes(weights);
        layout.has_dense_weights &= axes.size() == 1 && axes[0].strides[1] == 1;
    }

    StridedAxes members;
    for (int64_t axis = first_shared; axis < src.rank(); ++axis) {
        members.push_back(axis_of(axis, is_per_channel(function) ? 0 : dense[axis]));
    }
    if (is_per_channel(function)) {
        const StridedAxis channels = axis_of(1, 1);
        const int64_t groups = problem.integer("groups");
        const int64_t width = channels.extent / groups;
        const StridedAxes pixels = merge_axes(members, 1);
        layout.lines = {axis_of(0, 0)};
        layout.across = channels.extent > 1 && pixels[0].extent > 1 && channels.strides[1] < pixels[0].strides[1];
        if (layout.across) {
            layout.row = channels;
            layout.rows = pixels;
            layout.lines_in_set = width;
            return layout;
        }
        members.push_back({width, channels.strides});
        layout.lines.push_back({groups, {channels.strides[0] * width, channels.strides[1] * width, width}});
    } else {
        for (int64_t axis = 0; axis < first_shared; ++axis) {
            layout.lines.push_back(axis_of(axis, 0));
        }
    }
    members = merge_axes(members, 1);
    layout.row = members[0];
    layout.rows = merge_axes({members.begin() + 1, members.end()}, 1);
    layout.lines = merge_axes(layout.lines, 1);
    return layout;
}

}  // namespace aclbench::norm
