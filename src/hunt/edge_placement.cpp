#include "hunt/edge_placement.h"

#include <algorithm>
#include <span>

#include "base/arithmetic.h"
#include "sweep/placement.h"

namespace aclbench {
namespace {

/// In place, an output lies where its input does. A block type's shape counts blocks here, as its strides do.
std::vector<TensorDesc> placeable(const Problem& problem) {
    std::vector<TensorDesc> tensors;
    for (const TensorDesc* tensor : problem.tensors_with_buffers()) {
        TensorDesc& items = tensors.emplace_back(*tensor);
        items.shape = tensor->item_shape();
        items.dtype = is_block_type(tensor->dtype) ? DType::u64 : tensor->dtype;
    }
    return tensors;
}

Value nonzero_sides(const Padding& padding) {
    Value sides = sides_of(padding);
    std::erase_if(sides.entries(), [](const Value::Entry& side) { return side.second.integer() == 0; });
    return sides;
}

Value view_of(const Dims& strides, int64_t offset) {
    return nonzero_sides({.offset = offset}).set("strides", strides);
}

void place(Value& placement, const TensorDesc& tensor, Value own) {
    if (!own.entries().empty()) {
        placement.set(tensor.name, std::move(own));
    }
}

Padding random_sides(Random& random) {
    const double often = random.pick({0.25, 0.5, 0.9});
    const auto wide = [&] {
        return random.chance(often) ? random.pick<int64_t>({1, 1, 2, 3, 4, 5, 7, 8, 16, random.between(1, 40)}) : 0;
    };
    const auto tall = [&] { return random.chance(often) ? random.pick<int64_t>({1, 1, 2, 3}) : 0; };
    Padding sides;
    while (sides == Padding{}) {
        sides = {wide(), wide(), tall(), tall(), random.chance(0.5) ? wide() : 0};
    }
    return sides;
}

/// Rows start on vector boundaries, which is when kernels take their fast paths.
Padding aligned_sides(const TensorDesc& tensor, int64_t runners, Random& random) {
    const int64_t row = tensor.shape[tensor.memory_order.back()];
    return {.left = runners * random.pick({0, 0, 1}),
            .right = round_up(row, runners) - row + runners * random.pick({0, 0, 1}),
            .top = random.pick({0, 0, 1}),
            .offset = runners * random.pick({0, 0, 1, 3})};
}

Value aligned_placement(const Problem& problem, Random& random) {
    Value placement = Value::mapping();
    const auto runners = random.pick<int64_t>({4, 8, 16, 16});
    for (const TensorDesc& tensor : placeable(problem)) {
        place(placement, tensor, nonzero_sides(aligned_sides(tensor, runners, random)));
    }
    return placement;
}

/// What padding cannot give: gaps between planes or between elements, and another order of the axes.
Value random_view(const TensorDesc& tensor, Random& random) {
    Dims order = tensor.memory_order;
    if (random.chance(0.2)) {
        std::swap(order[random.between(0, tensor.rank() - 1)], order[random.between(0, tensor.rank() - 1)]);
    }
    Dims strides(order.size());
    int64_t stride = tensor.rank() == 1 || random.chance(0.25) ? random.between(2, 3) : 1;
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        strides[*axis] = stride;
        stride = stride * tensor.shape[*axis] + random.pick<int64_t>({0, 0, 0, 1, 3, 4, 16});
    }
    return view_of(strides, random.pick({0, 0, 1, 4, 7}));
}

/// In memory order.
Dims long_axes_of(const TensorDesc& tensor) {
    Dims axes = tensor.memory_order;
    std::erase_if(axes, [&](int64_t axis) { return tensor.shape[axis] == 1; });
    return axes;
}

/// The strides of a dense tensor that lacks the given axes.
Dims strides_without(const TensorDesc& tensor, const Dims& axes) {
    Dims shape = tensor.shape;
    for (const int64_t axis : axes) {
        shape[axis] = 1;
    }
    return TensorDesc::dense(tensor.name, tensor.role, tensor.dtype, shape, tensor.memory_order).strides;
}

/// Strides under which the last index of some axes lies beyond 32 bits. Empty if the tensor cannot be spread so.
Dims far_strides(const TensorDesc& tensor, int64_t item_bytes, int64_t max_buffer_bytes, Random& random) {
    // Past an unsigned count of elements, which is past every smaller limit too, or else past one of those.
    int64_t reach = (int64_t{1} << 32) / (random.chance(0.75) ? 1 : random.pick<int64_t>({2, item_bytes}));
    while (reach * item_bytes > max_buffer_bytes / 5 * 4 && reach * item_bytes > (int64_t{1} << 31)) {
        reach /= 2;
    }
    // Each combination of far indices touches pages of its own.
    constexpr int64_t most_pages = 48;
    constexpr int64_t most_elements = 4096;
    Dims strides = tensor.strides;
    int64_t pages = 1;
    // Rounding a stride up takes each far axis a little beyond its reach, and the buffer must hold that too.
    const int64_t items_per_axis = reach + 2 * most_pages * most_elements;
    int64_t room = tensor.count() <= most_elements ? max_buffer_bytes / item_bytes / items_per_axis : 0;
    const Dims axes = long_axes_of(tensor);
    const int64_t first = axes.empty() || random.chance(0.5) ? 0 : random.between(0, std::ssize(axes) - 1);
    for (int64_t turn = 0; turn < std::ssize(axes) && room > 0; ++turn) {
        const int64_t axis = axes[(first + turn) % std::ssize(axes)];
        // Many kernels take only rows without gaps.
        if (pages * tensor.shape[axis] <= most_pages && (axis != tensor.memory_order.back() || random.chance(0.3))) {
            // Multiples of the count keep the elements apart.
            strides[axis] += round_up(ceil_div(reach, tensor.shape[axis] - 1), tensor.count());
            pages *= tensor.shape[axis];
            --room;
        }
    }
    return pages > 1 ? strides : Dims();
}

}  // namespace

Value random_placement(const Problem& problem, Random& random) {
    const std::vector<TensorDesc> tensors = placeable(problem);
    const TensorDesc& chosen = tensors[random.between(0, std::ssize(tensors) - 1)];
    const Padding shared = random.chance(0.15) ? Padding{4, 36, 4, 4, 0} : random_sides(random);
    const double style = random.unit();
    if (style > 0.89) {
        return aligned_placement(problem, random);
    }
    Value placement = Value::mapping();
    for (const TensorDesc& tensor : tensors) {
        if (style < 0.3) {
            place(placement, tensor, nonzero_sides(&tensor == &chosen ? shared : Padding{}));
        } else if (style < 0.45) {
            place(placement, tensor, nonzero_sides(shared));
        } else if (style < 0.75) {
            place(placement, tensor, nonzero_sides(random_sides(random)));
        } else if ((&tensor == &chosen || random.chance(0.3)) && !tensor.has_format) {
            place(placement, tensor, random_view(tensor, random));
        }
    }
    return placement;
}

Value wide_placement(const Problem& problem, Random& random) {
    const std::vector<TensorDesc> tensors = placeable(problem);
    Padding sides;
    (random.chance(0.7) ? sides.right : sides.left) = random.pick({128, 256, 256, 512}) + random.pick({0, 0, 1, 4});
    return Value::mapping({{tensors[random.between(0, std::ssize(tensors) - 1)].name, nonzero_sides(sides)}});
}

Value sparse_placement(const Problem& problem, int64_t max_buffer_bytes, Random& random) {
    Value placement = Value::mapping();
    const double share = random.pick({0.5, 1.0});
    for (const TensorDesc& tensor : placeable(problem)) {
        const int64_t item_bytes = std::ranges::find(problem.tensors, tensor.name, &TensorDesc::name)->item_bytes();
        if (const Dims strides =
                random.chance(share) ? far_strides(tensor, item_bytes, max_buffer_bytes, random) : Dims();
            !strides.empty()) {
            placement.set(tensor.name, view_of(strides, 0));
        }
    }
    return placement;
}

Value broadcast_placement(const Problem& problem, Random& random) {
    const TensorDesc tensor = placeable(problem)[random.between(0, std::ssize(problem.inputs()) - 1)];
    Dims repeated = long_axes_of(tensor);
    if (repeated.empty()) {
        return Value::mapping();
    }
    // Frameworks mostly repeat a whole tensor along the batch.
    if (const double roll = random.unit(); roll < 0.92) {
        repeated = {roll < 0.4 ? repeated.front() : roll < 0.6 ? repeated.back() : random.pick(repeated)};
    }
    Dims strides = strides_without(tensor, repeated);
    for (const int64_t axis : repeated) {
        strides[axis] = 0;
    }
    return Value::mapping({{tensor.name, view_of(strides, 0)}});
}

Value unit_axis_placement(const Problem& problem, Random& random) {
    Value placement = Value::mapping();
    const double share = random.pick({0.5, 1.0});
    for (const TensorDesc& tensor : placeable(problem)) {
        Dims strides = tensor.strides;
        for (int axis = 0; axis < tensor.rank(); ++axis) {
            if (tensor.shape[axis] == 1) {
                strides[axis] =
                    random.pick<int64_t>({0, 1, random.between(2, 9), tensor.count() + random.between(1, 99)});
            }
        }
        if (strides != tensor.strides && random.chance(share)) {
            placement.set(tensor.name, view_of(strides, 0));
        }
    }
    return placement;
}

Value placement_of(const Problem& problem) {
    Value placement = Value::mapping();
    for (const TensorDesc& tensor : placeable(problem)) {
        place(placement, tensor,
              tensor.is_view ? view_of(tensor.strides, tensor.offset) : nonzero_sides(tensor.padding));
    }
    return placement;
}

Value flush_placement(const Problem& problem, const DeviceInfo& device) {
    Problem moved = problem;
    for (TensorDesc& tensor : moved.tensors) {
        const int64_t unit =
            std::max<int64_t>(1, device.base_alignment_bytes / item_alignment(tensor.dtype) / tensor.items_in_block());
        int64_t& offset = tensor.is_view ? tensor.offset : tensor.padding.offset;
        const int64_t span = tensor.span / tensor.items_in_block();
        offset = (offset + round_up(span, unit) - span) % unit;
    }
    return placement_of(moved);
}

bool needs_flush_placement(const DeviceInfo& device) {
    return device.has_guard_pages && device.base_alignment_bytes > 1;
}

}  // namespace aclbench
