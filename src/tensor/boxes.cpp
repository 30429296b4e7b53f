#include "tensor/boxes.h"

#include <algorithm>

namespace aclbench {
namespace {

/// One digit of an axis's index: the whole index of a plain axis, or a block's number or lane.
struct Digit {
    int64_t radix;
    int64_t stride;
    /// How many indices one step of it passes.
    int64_t weight;
};

/// The most significant first.
std::vector<Digit> digits_of(const TensorDesc& tensor, int axis) {
    std::vector<Digit> digits;
    int64_t weight = 1;
    int64_t stride = 1;
    for (auto block = tensor.inner_blocks.rbegin(); block != tensor.inner_blocks.rend(); stride *= block++->size) {
        if (block->axis == axis) {
            digits.insert(digits.begin(), {block->size, stride, weight});
            weight *= block->size;
        }
    }
    digits.insert(digits.begin(), {0, tensor.strides[axis], weight});
    return digits;
}

/// Extends each box along one more axis: over its whole blocks, and then over what is left of each smaller block.
std::vector<Box> with_axis(const std::vector<Box>& boxes, const std::vector<Digit>& digits, int64_t extent,
                           int64_t plain_stride) {
    std::vector<Box> extended;
    int64_t index = 0;
    int64_t done = 0;
    for (auto digit = digits.begin(); digit != digits.end(); ++digit) {
        const int64_t steps = (extent - done) / digit->weight;
        for (size_t each = 0; steps > 0 && each < boxes.size(); ++each) {
            Box& box = extended.emplace_back(boxes[each]);
            box.index += index;
            box.plain_index += done * plain_stride;
            for (auto inner = digit; inner != digits.end(); ++inner) {
                box.axes.push_back(
                    {inner == digit ? steps : inner->radix, inner->stride, inner->weight * plain_stride});
            }
        }
        index += steps * digit->stride;
        done += steps * digit->weight;
    }
    return extended;
}

void merge_neighbours(std::vector<Box::Axis>& axes) {
    std::erase_if(axes, [](const Box::Axis& axis) { return axis.extent == 1; });
    std::ranges::sort(axes, {}, [](const Box::Axis& axis) { return std::pair(axis.stride, axis.plain_stride); });
    for (size_t outer = axes.size(); outer-- > 1;) {
        Box::Axis& inner = axes[outer - 1];
        if (axes[outer].stride == inner.stride * inner.extent &&
            axes[outer].plain_stride == inner.plain_stride * inner.extent) {
            inner.extent *= axes[outer].extent;
            axes.erase(axes.begin() + static_cast<int64_t>(outer));
        }
    }
    axes.resize(std::max<size_t>(axes.size(), 1));
}

}  // namespace

std::vector<Box> boxes_of(const TensorDesc& tensor, const Dims& plain_strides) {
    const Dims shape = tensor.item_shape();
    std::vector<Box> boxes(tensor.count() > 0 ? 1 : 0, {{}, tensor.offset, 0});
    for (int axis = 0; axis < tensor.rank() && !boxes.empty(); ++axis) {
        if (tensor.inner_blocks.empty()) {
            boxes[0].axes.push_back({shape[axis], tensor.strides[axis], plain_strides[axis]});
        } else {
            boxes = with_axis(boxes, digits_of(tensor, axis), shape[axis], plain_strides[axis]);
        }
    }
    for (Box& box : boxes) {
        merge_neighbours(box.axes);
    }
    return boxes;
}

}  // namespace aclbench
