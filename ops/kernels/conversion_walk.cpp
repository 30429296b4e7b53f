#include "ops/kernels/conversion_walk.h"

#include <algorithm>

#include "tensor/boxes.h"

namespace aclbench {

std::vector<ConversionWalk> conversion_walks(const TensorConversion& conversion) {
    const auto& [from, to, neutral_value] = conversion;
    if (from.count() == 0) {
        return {{{{to.count(), {1, 0}}}, {to.offset, 0}}};
    }
    const bool from_is_plain = !to.inner_blocks.empty();
    const TensorDesc& plain = from_is_plain ? from : to;
    Dims plain_strides = plain.strides;
    plain_strides[from.memory_order.back()] *= item_length(from.dtype);
    const auto to_then_from = [&](int64_t own, int64_t in_plain) {
        return from_is_plain ? PerTensor{own, in_plain} : PerTensor{in_plain, own};
    };
    std::vector<ConversionWalk> walks;
    for (const Box& box : boxes_of(from_is_plain ? to : from, plain_strides)) {
        StridedAxes axes;
        for (const Box::Axis& axis : box.axes) {
            axes.push_back({axis.extent, to_then_from(axis.stride, axis.plain_stride)});
        }
        axes = merge_axes(axes, 0);
        if (axes.size() > 2) {
            std::iter_swap(axes.begin() + 1,
                           std::min_element(axes.begin() + 1, axes.end(),
                                            [](const auto& a, const auto& b) { return a.strides[1] < b.strides[1]; }));
        }
        walks.push_back({axes, to_then_from(box.index, plain.offset + box.plain_index)});
    }
    return walks;
}

}  // namespace aclbench
