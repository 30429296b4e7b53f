#include "tensor/descriptor.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/text.h"

namespace aclbench {
namespace {

struct SteppedAxis {
    int64_t stride;
    int64_t last_index;
    /// How far the axes of smaller stride reach together.
    int64_t inner_reach;
};

/// Whether steps along axes [0, count), each forwards or backwards and not all zero, can add up to `distance`.
bool steps_reach(const std::vector<SteppedAxis>& axes, size_t count, int64_t distance, bool moved) {
    if (count == 0) {
        return moved && distance == 0;
    }
    const SteppedAxis& axis = axes[count - 1];
    const int64_t first = std::max(moved ? -axis.last_index : 0, (distance - axis.inner_reach) / axis.stride);
    const int64_t last = std::min(axis.last_index, (distance + axis.inner_reach) / axis.stride);
    for (int64_t steps = first; steps <= last; ++steps) {
        if (steps_reach(axes, count - 1, distance - steps * axis.stride, moved || steps != 0)) {
            return true;
        }
    }
    return false;
}

}  // namespace

int64_t element_count(const Dims& shape) {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, checked_mul);
}

Dims dense_strides(const Dims& shape) {
    Dims strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis-- > 1;) {
        strides[axis - 1] = checked_mul(strides[axis], shape[axis]);
    }
    return strides;
}

Dims coordinates_of(int64_t position, const Dims& shape) {
    Dims coordinates(shape.size());
    for (size_t axis = shape.size(); axis-- > 0;) {
        coordinates[axis] = position % shape[axis];
        position /= shape[axis];
    }
    return coordinates;
}

std::string format_shape(const Dims& shape) {
    return join(shape, "x");
}

std::vector<std::string> padding_side_names() {
    std::vector<std::string> names;
    for (const PaddingSide& side : padding_sides) {
        names.emplace_back(side.name);
    }
    return names;
}

TensorDesc TensorDesc::dense(std::string name, Role role, DType dtype, Dims shape, Dims memory_order) {
    require(shape.size() <= max_rank, "{} has rank {}; ranks are 0 to {}", name, shape.size(), max_rank);
    for (const int64_t extent : shape) {
        require(extent >= 0, "{} has an extent of {}; extents are at least 0", name, extent);
    }
    const bool is_scalar = shape.empty();
    shape.resize(std::max<size_t>(shape.size(), 1), 1);
    if (memory_order.empty()) {
        memory_order.resize(shape.size());
        std::iota(memory_order.begin(), memory_order.end(), 0);
    }
    require(memory_order.size() == shape.size(), "{} has rank {}, but its layout has {} axes", name, shape.size(),
            memory_order.size());
    TensorDesc tensor;
    tensor.name = std::move(name);
    tensor.role = role;
    tensor.dtype = dtype;
    tensor.shape = std::move(shape);
    tensor.memory_order = std::move(memory_order);
    tensor.is_scalar = is_scalar;
    tensor.set_padding({});
    return tensor;
}

void TensorDesc::set_padding(const Padding& sides) {
    padding = sides;
    if (rank() == 1) {
        padding.top = padding.bottom = 0;
    }
    is_view = false;
    strides.resize(shape.size());
    int64_t step = items_in_block();
    const int64_t start = offset = checked_mul(padding.offset, step);
    bool has_room = true;
    for (int depth = 0; depth < rank(); ++depth) {
        const int64_t axis = memory_order[rank() - 1 - depth];
        const int64_t before = depth == 0 ? padding.left : depth == 1 ? padding.top : 0;
        const int64_t after = depth == 0 ? padding.right : depth == 1 ? padding.bottom : 0;
        const int64_t extent = checked_add(ceil_div(shape[axis], block_length(axis)), checked_add(before, after));
        strides[axis] = step;
        offset = checked_add(offset, checked_mul(before, step));
        // As in NumPy and PyTorch, an empty axis does not make the strides outside it 0.
        step = checked_mul(step, std::max<int64_t>(extent, 1));
        has_room &= extent > 0;
    }
    span = checked_add(start, has_room ? step : 0);
    offset = has_room ? offset : start;
}

void TensorDesc::grow_padding(const Padding& wanted) {
    if (!is_view) {
        set_padding({std::max(padding.left, wanted.left), std::max(padding.right, wanted.right),
                     std::max(padding.top, wanted.top), std::max(padding.bottom, wanted.bottom),
                     std::max(padding.offset, wanted.offset)});
    }
}

void TensorDesc::set_view(Dims view_strides, int64_t view_offset) {
    require(view_strides.size() == shape.size(), "{} has rank {}, but {} strides", name, rank(), view_strides.size());
    require(!has_format, "{} has a format, which excludes explicit strides", name);
    padding = {};
    is_view = true;
    strides = std::move(view_strides);
    span = offset = view_offset;
    if (count() > 0) {
        span = checked_add(offset, 1);
        for (int axis = 0; axis < rank(); ++axis) {
            span = checked_add(span, checked_mul((shape[axis] - 1) / block_length(axis), strides[axis]));
        }
    }
}

void TensorDesc::set_format(const Format& format) {
    require(!is_view, "{} has explicit strides, which exclude the format {}", name, format.tag());
    require(format.order.size() == shape.size(), "{} has rank {}, but its format {} is for rank {}", name, rank(),
            format.tag(), format.order.size());
    require(format.blocks.empty() || !is_block_type(dtype),
            "{} is {}, which has blocks of its own, so its format {} can have none", name, dtype_name(dtype),
            format.tag());
    has_format = true;
    memory_order = format.order;
    inner_blocks = format.blocks;
    set_padding(padding);
}

Dims TensorDesc::item_shape() const {
    Dims extents = shape;
    extents[memory_order.back()] /= item_length(dtype);
    return extents;
}

int64_t TensorDesc::dense_bytes() const {
    return checked_mul(items(), item_bytes());
}

int64_t TensorDesc::buffer_bytes() const {
    return checked_mul(span, item_bytes());
}

int64_t TensorDesc::block_length(int64_t axis) const {
    int64_t length = axis == memory_order.back() ? item_length(dtype) : 1;
    for (const InnerBlock& block : inner_blocks) {
        length *= block.axis == axis ? block.size : 1;
    }
    return length;
}

Dims TensorDesc::outer_shape() const {
    Dims extents = shape;
    for (int axis = 0; axis < rank(); ++axis) {
        extents[axis] = ceil_div(shape[axis], block_length(axis));
    }
    return extents;
}

int64_t TensorDesc::items_in_block() const {
    int64_t product = 1;
    for (const InnerBlock& block : inner_blocks) {
        product *= block.size;
    }
    return product;
}

std::string TensorDesc::format_tag() const {
    return has_format ? Format{memory_order, inner_blocks}.tag() : "";
}

int64_t TensorDesc::index_of(const Dims& coordinates) const {
    if (inner_blocks.empty()) {
        return std::inner_product(coordinates.begin(), coordinates.end(), strides.begin(), offset);
    }
    Dims outer = coordinates;
    int64_t index = offset;
    int64_t step = 1;
    for (auto block = inner_blocks.rbegin(); block != inner_blocks.rend(); step *= block++->size) {
        index += outer[block->axis] % block->size * step;
        outer[block->axis] /= block->size;
    }
    return std::inner_product(outer.begin(), outer.end(), strides.begin(), index);
}

bool TensorDesc::is_dense() const {
    int64_t step = items_in_block();
    for (auto axis = memory_order.rbegin(); axis != memory_order.rend(); ++axis) {
        const int64_t extent = ceil_div(shape[*axis], block_length(*axis));
        if (extent > 1 && strides[*axis] != step) {
            return false;
        }
        step *= std::max<int64_t>(extent, 1);
    }
    return offset == 0;
}

bool TensorDesc::overlaps_itself() const {
    if (!is_view || count() == 0) {
        return false;
    }
    const Dims extents = item_shape();
    std::vector<SteppedAxis> axes;
    for (int axis = 0; axis < rank(); ++axis) {
        if (extents[axis] > 1) {
            axes.push_back({strides[axis], extents[axis] - 1, 0});
        }
    }
    std::sort(axes.begin(), axes.end(), [](const auto& a, const auto& b) { return a.stride < b.stride; });
    int64_t reach = 0;
    for (SteppedAxis& axis : axes) {
        axis.inner_reach = reach;
        reach += axis.stride * axis.last_index;
    }
    // With fewer places than elements, two must share one; a zero stride is the plainest way to get there.
    if (reach < items() - 1 || (!axes.empty() && axes.front().stride == 0)) {
        return true;
    }
    return steps_reach(axes, axes.size(), 0, false);
}

}  // namespace aclbench
