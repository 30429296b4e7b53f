#include "hunt/edge_placement.h"

#include <span>

#include "base/arithmetic.h"
#include "sweep/placement.h"

namespace aclbench {
namespace {

/// In place, the output lies where the first input does.
std::span<const TensorDesc> placeable(const Problem& problem) {
    return std::span(problem.tensors).first(problem.tensors.size() - (problem.in_place ? 1 : 0));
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
Padding aligned_sides(const TensorDesc& tensor, int64_t lanes, Random& random) {
    const int64_t row = tensor.shape[tensor.memory_order.back()];
    return {.left = lanes * random.pick({0, 0, 1}),
            .right = round_up(row, lanes) - row + lanes * random.pick({0, 0, 1}),
            .top = random.pick({0, 0, 1}),
            .offset = lanes * random.pick({0, 0, 1, 3})};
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

}  // namespace

Value random_placement(const Problem& problem, Random& random) {
    const std::span<const TensorDesc> tensors = placeable(problem);
    const TensorDesc& chosen = tensors[random.between(0, std::ssize(tensors) - 1)];
    const Padding shared = random.chance(0.15) ? Padding{4, 36, 4, 4, 0} : random_sides(random);
    const auto lanes = random.pick<int64_t>({4, 8, 16});
    const double style = random.unit();
    Value placement = Value::mapping();
    for (const TensorDesc& tensor : tensors) {
        if (style < 0.3) {
            place(placement, tensor, nonzero_sides(&tensor == &chosen ? shared : Padding{}));
        } else if (style < 0.45) {
            place(placement, tensor, nonzero_sides(shared));
        } else if (style < 0.75) {
            place(placement, tensor, nonzero_sides(random_sides(random)));
        } else if (style < 0.86) {
            place(placement, tensor, nonzero_sides(aligned_sides(tensor, lanes, random)));
        } else if (&tensor == &chosen || random.chance(0.3)) {
            place(placement, tensor, random_view(tensor, random));
        }
    }
    return placement;
}

Value wide_placement(const Problem& problem, Random& random) {
    const std::span<const TensorDesc> tensors = placeable(problem);
    Padding sides;
    (random.chance(0.7) ? sides.right : sides.left) = random.pick({128, 256, 256, 512}) + random.pick({0, 0, 1, 4});
    return Value::mapping({{tensors[random.between(0, std::ssize(tensors) - 1)].name, nonzero_sides(sides)}});
}

Value sparse_placement(const Problem& problem, Random& random) {
    const std::span<const TensorDesc> tensors = placeable(problem);
    const TensorDesc& tensor = tensors[random.between(0, std::ssize(tensors) - 1)];
    // Each element may take a page of its own.
    constexpr int64_t most_elements = 4096;
    Dims long_axes;
    for (const int64_t axis : tensor.memory_order) {
        if (tensor.shape[axis] > 1) {
            long_axes.push_back(axis);
        }
    }
    if (long_axes.empty() || tensor.count() > most_elements) {
        return Value::mapping();
    }
    // Past a signed or an unsigned count of bytes or of elements.
    const int64_t reach = (int64_t{1} << random.between(31, 32)) / (random.chance(0.3) ? tensor.item_bytes() : 1);
    const int64_t outermost = long_axes.front();
    Dims strides = tensor.strides;
    strides[outermost] = ceil_div(reach, tensor.shape[outermost] - 1) + random.pick({0, 1, 16, 4099});
    for (auto axis = tensor.memory_order.begin(); *axis != outermost; ++axis) {
        strides[*axis] = strides[outermost] * tensor.shape[outermost];
    }
    return Value::mapping({{tensor.name, view_of(strides, 0)}});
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
        const int64_t unit = std::max<int64_t>(1, device.base_alignment_bytes / tensor.item_bytes());
        int64_t& offset = tensor.is_view ? tensor.offset : tensor.padding.offset;
        offset = (offset + round_up(tensor.span, unit) - tensor.span) % unit;
    }
    return placement_of(moved);
}

bool needs_flush_placement(const DeviceInfo& device) {
    return device.has_guard_pages && device.base_alignment_bytes > 1;
}

}  // namespace aclbench
