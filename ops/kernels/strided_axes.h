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
struct StridedAxis {
    int64_t extent = 1;
    PerTensor strides{};
};

/// Innermost first.
using StridedAxes = std::vector<StridedAxis>;

/// The same walk in the memory order of tensor `lead`, with as few axes as possible, but at least one.
StridedAxes merge_axes(StridedAxes axes, size_t lead);

/// The merged walk over an output and its inputs, which are broadcast as in NumPy.
StridedAxes elementwise_axes(const std::vector<TensorDesc>& inputs_then_output);

int64_t position_count(const StridedAxes& axes);

/// How far each tensor's element at `position` of the walk lies from its first.
inline PerTensor offsets_at(const StridedAxes& axes, int64_t position) {
    PerTensor offsets{};
    for (auto axis = axes.begin(); position > 0; position /= axis++->extent) {
        for (size_t tensor = 0; tensor < offsets.size(); ++tensor) {
            offsets[tensor] += position % axis->extent * axis->strides[tensor];
        }
    }
    return offsets;
}

/// Covers positions [begin, end) with rectangles, by `visit(offsets, columns, rows)`. The last two are pieces of the
/// two innermost axes.
template <class Visit>
void for_each_rectangle(const StridedAxes& axes, int64_t begin, int64_t end, Visit visit) {
    const int64_t width = axes[0].extent;
    const StridedAxis second = axes.size() > 1 ? axes[1] : StridedAxis{};
    while (begin < end) {
        const StridedAxis columns{std::min(width - begin % width, end - begin), axes[0].strides};
        const int64_t rows_left = std::min(second.extent - begin / width % second.extent, (end - begin) / width);
        const StridedAxis rows{columns.extent == width ? rows_left : 1, second.strides};
        visit(offsets_at(axes, begin), columns, rows);
        begin += columns.extent * rows.extent;
    }
}

}  // namespace aclbench
