#include "ops/kernels/strided_axes.h"

#include "ops/kernels/element_walk.h"

namespace aclbench {

template <size_t tensors>
std::vector<AxisOf<tensors>> merge_axes(std::vector<AxisOf<tensors>> axes, size_t lead) {
    using Axis = AxisOf<tensors>;
    std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
    std::sort(axes.begin(), axes.end(),
              [lead](const Axis& a, const Axis& b) { return a.strides[lead] < b.strides[lead]; });
    const auto continues = [](const Axis& inner, const Axis& outer) {
        return std::equal(inner.strides.begin(), inner.strides.end(), outer.strides.begin(),
                          [&](int64_t step, int64_t outer_step) { return step * inner.extent == outer_step; });
    };
    std::vector<Axis> merged;
    for (const Axis& axis : axes) {
        if (!merged.empty() && continues(merged.back(), axis)) {
            merged.back().extent *= axis.extent;
        } else {
            merged.push_back(axis);
        }
    }
    if (merged.empty()) {
        merged.emplace_back().strides.fill(1);
    }
    return merged;
}

template StridedAxes merge_axes(StridedAxes axes, size_t lead);
template std::vector<OperandAxis> merge_axes(std::vector<OperandAxis> axes, size_t lead);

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

}  // namespace aclbench
