#pragma once

#include <vector>

#include "tensor/descriptor.h"

namespace aclbench {

/// A part of a tensor's items that plain strides reach, both in its buffer and in a plain copy of it.
struct Box {
    struct Axis {
        int64_t extent = 1;
        int64_t stride = 1;
        int64_t plain_stride = 1;
    };

    /// By rising stride, with neighbours merged and without axes of extent 1. There is at least one.
    std::vector<Axis> axes;
    /// Of the first item, in the buffer and in the copy.
    int64_t index = 0;
    int64_t plain_index = 0;
};

constexpr int max_box_rank = max_rank + max_inner_blocks;

/// Boxes that together hold each item once. There are none for an empty tensor, and several only where a format has
/// tail lanes. `plain_strides` are those of the copy, over the item shape.
std::vector<Box> boxes_of(const TensorDesc& tensor, const Dims& plain_strides);

}  // namespace aclbench
