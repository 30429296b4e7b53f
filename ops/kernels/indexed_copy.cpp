#include "ops/kernels/indexed_copy.h"

#include <algorithm>

namespace aclbench::indexed {
namespace {

/// Drops an edge that makes no difference, and starts a periodic axis within its first period.
void settle_edge(Axis& axis, Spot& first) {
    if (axis.edge == Edge::none) {
        return;
    }
    if (axis.start >= 0 && axis.start + axis.extent <= axis.length) {
        first.src += axis.start * axis.src;
        axis.edge = Edge::none;
    } else if (axis.length == 1 && axis.edge != Edge::fill) {
        axis.src = 0;
        axis.edge = Edge::none;
    } else if (axis.edge == Edge::wrap || axis.edge == Edge::reflect) {
        axis.start = (axis.start % axis.period() + axis.period()) % axis.period();
    }
}

bool continues(const Axis& inner, const Axis& outer) {
    return inner.edge == Edge::none && outer.edge == Edge::none && inner.dst * inner.extent == outer.dst &&
           inner.src * inner.extent == outer.src && inner.indices * inner.extent == outer.indices &&
           inner.mask * inner.extent == outer.mask;
}

}  // namespace

int64_t Copy::positions() const {
    int64_t count = 1;
    for (const Axis& axis : axes) {
        count *= axis.extent;
    }
    return count;
}

Copy copy_of(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    Copy copy{.item_bytes = dst.item_bytes(),
              .first = {dst.offset, src.offset},
              .fill = static_cast<uint8_t>(dst.quant.zero_point)};
    for (int axis = 0; axis < dst.rank(); ++axis) {
        copy.axes.push_back({dst.shape[axis], dst.strides[axis], src.rank() == dst.rank() ? src.strides[axis] : 0});
    }
    return copy;
}

Copy gathering(const Problem& problem, const TensorDesc& src, const TensorDesc& picked) {
    const TensorDesc& indices = problem.tensors[1];
    const Value& mode = problem.params.at("mode");
    const int64_t first = problem.integer("axis");
    Copy copy{.item_bytes = picked.item_bytes(),
              .first = {picked.offset, src.offset, indices.offset},
              .index_bytes = indices.item_bytes()};
    for (int64_t number = 0; number < (mode.is_word("tuples") ? indices.shape.back() : 1); ++number) {
        copy.lookups.push_back(
            {src.shape[first + number], src.strides[first + number], number * indices.strides.back()});
    }
    // The axes before the indexed ones come first, then those of the indices alone, and then the rest.
    const int64_t rank = picked.rank();
    const int64_t first_trailing = rank - (src.rank() - first - std::ssize(copy.lookups));
    const int64_t first_of_indices = mode.is_word("slices") ? first : 0;
    const int64_t end_of_indices = mode.is_word("elements") ? rank : first_trailing;
    for (int64_t axis = 0; axis < rank; ++axis) {
        copy.axes.push_back(
            {picked.shape[axis], picked.strides[axis],
             axis < first             ? src.strides[axis]
             : axis >= first_trailing ? src.strides[axis - rank + src.rank()]
                                      : 0,
             axis >= first_of_indices && axis < end_of_indices ? indices.strides[axis - first_of_indices] : 0});
    }
    return copy;
}

Copy simplified(Copy copy, bool keeps_order) {
    std::vector<Axis> axes(copy.axes.rbegin(), copy.axes.rend());
    for (Axis& axis : axes) {
        settle_edge(axis, copy.first);
    }
    std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1 && axis.edge == Edge::none; });
    if (!keeps_order) {
        std::ranges::stable_sort(axes, {}, [](const Axis& axis) { return axis.extent > 1 ? axis.dst : INT64_MAX; });
    }
    copy.axes.clear();
    for (const Axis& axis : axes) {
        if (!copy.axes.empty() && continues(copy.axes.back(), axis)) {
            copy.axes.back().extent *= axis.extent;
        } else {
            copy.axes.push_back(axis);
        }
    }
    copy.axes.resize(std::max<size_t>(copy.axes.size(), 1));
    return copy;
}

}  // namespace aclbench::indexed
