#include "ops/kernels/strided_axes.h"

namespace aclbench {

StridedAxes merge_axes(StridedAxes axes, size_t lead) {
    std::erase_if(axes, [](const StridedAxis& axis) { return axis.extent == 1; });
    std::sort(axes.begin(), axes.end(),
              [lead](const StridedAxis& a, const StridedAxis& b) { return a.strides[lead] < b.strides[lead]; });
    const auto continues = [](const StridedAxis& inner, const StridedAxis& outer) {
        return std::equal(inner.strides.begin(), inner.strides.end(), outer.strides.begin(),
                          [&](int64_t step, int64_t outer_step) { return step * inner.extent == outer_step; });
    };
    StridedAxes merged;
    for (const StridedAxis& axis : axes) {
        if (!merged.empty() && continues(merged.back(), axis)) {
            merged.back().extent *= axis.extent;
        } else {
            merged.push_back(axis);
        }
    }
    return merged.empty() ? StridedAxes{{1, {1, 1, 1}}} : merged;
}

StridedAxes elementwise_axes(const std::vector<TensorDesc>& inputs_then_output) {
    const TensorDesc& output = inputs_then_output.back();
    StridedAxes axes;
    for (int axis = 0; axis < output.rank(); ++axis) {
        axes.push_back({output.shape[axis], {output.strides[axis]}});
        for (size_t index = 0; index + 1 < inputs_then_output.size(); ++index) {
            const TensorDesc& input = inputs_then_output[index];
            const int own_axis = axis - (output.rank() - input.rank());
            axes.back().strides.at(index + 1) =
                own_axis >= 0 && input.shape[own_axis] > 1 ? input.strides[own_axis] : 0;
        }
    }
    return merge_axes(axes, 0);
}

int64_t position_count(const StridedAxes& axes) {
    int64_t count = 1;
    for (const StridedAxis& axis : axes) {
        count *= axis.extent;
    }
    return count;
}

}  // namespace aclbench
