#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "tensor/descriptor.h"

namespace aclbench {

/// One number for each tensor that a kernel walks: the output first, then up to two inputs.
using PerTensor = std::array<int64_t, 3>;

/// An axis along which several tensors are walked together. Its strides are in elements.
template <size_t tensors>
struct AxisOf {
    int64_t extent = 1;
    std::array<int64_t, tensors> strides{};
};

using StridedAxis = AxisOf<3>;

/// Innermost first.
using StridedAxes = std::vector<StridedAxis>;

/// The same walk in the memory order of tensor `lead`, with as few axes as possible, but at least one.
template <size_t tensors = 3>
std::vector<AxisOf<tensors>> merge_axes(std::vector<AxisOf<tensors>> axes, size_t lead);

/// The merged walk over an output and its inputs, which are broadcast as in NumPy.
StridedAxes elementwise_axes(const std::vector<TensorDesc>& inputs_then_output);

template <size_t tensors = 3>
int64_t position_count(const std::vector<AxisOf<tensors>>& axes) {
    int64_t count = 1;
    for (const AxisOf<tensors>& axis : axes) {
        count *= axis.extent;
    }
    return count;
}

/// How far each tensor's element at `position` of the walk lies from its first.
template <size_t tensors = 3>
std::array<int64_t, tensors> offsets_at(const std::vector<AxisOf<tensors>>& axes, int64_t position) {
    std::array<int64_t, tensors> offsets{};
    for (auto axis = axes.begin(); position > 0; position /= axis++->extent) {
        for (size_t tensor = 0; tensor < offsets.size(); ++tensor) {
            offsets[tensor] += position % axis->extent * axis->strides[tensor];
        }
    }
    return offsets;
}

/// Covers positions [begin, end) with rectangles, by `visit(offsets, columns, rows)`. The last two are pieces of the
/// two innermost axes.
template <class Visit, size_t tensors = 3>
void for_each_rectangle(const std::vector<AxisOf<tensors>>& axes, int64_t begin, int64_t end, Visit visit) {
    using Axis = AxisOf<tensors>;
    const int64_t width = axes[0].extent;
    const Axis second = axes.size() > 1 ? axes[1] : Axis{};
    while (begin < end) {
        const Axis columns{std::min(width - begin % width, end - begin), axes[0].strides};
        const int64_t rows_left = std::min(second.extent - begin / width % second.extent, (end - begin) / width);
        const Axis rows{columns.extent == width ? rows_left : 1, second.strides};
        visit(offsets_at(axes, begin), columns, rows);
        begin += columns.extent * rows.extent;
    }
}

}  // namespace aclbench
