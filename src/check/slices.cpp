#include "check/slices.h"

#include <algorithm>

#include "check/strided.h"

namespace aclbench {
namespace {

constexpr int64_t affordable_bytes = 8 << 20;

/// The first or the second half along one cut.
Slice half_of(Slice slice, const Dims& cut, bool second) {
    for (size_t index = 0; index < cut.size(); ++index) {
        if (cut[index] < 0) {
            continue;
        }
        TensorDesc& tensor = slice.problem.tensors[index];
        int64_t& extent = tensor.shape[cut[index]];
        const int64_t first = second ? extent / 2 : 0;
        extent = second ? extent - first : extent / 2;
        slice.origins[index][cut[index]] += first;
        if (std::vector<float>& scales = tensor.quant.scales; scales.size() > 1 && cut[index] == 0) {
            scales = std::vector(scales.begin() + first, scales.begin() + first + extent);
        }
    }
    return slice;
}

bool can_cut(const Problem& problem, const Dims& cut) {
    for (size_t index = 0; index < cut.size(); ++index) {
        const TensorDesc& tensor = problem.tensors[index];
        if (cut[index] >= 0 && (tensor.shape[cut[index]] < 2 ||
                                (is_block_type(tensor.dtype) && cut[index] == tensor.memory_order.back()))) {
            return false;
        }
    }
    return true;
}

void add_slices(const Operator& op, const std::vector<Dims>& cuts, Slice slice, std::vector<Slice>& slices) {
    const int64_t whole = working_bytes(op, slice.problem);
    const Dims* best = nullptr;
    // An outer axis is preferred unless another is clearly better, since its parts are contiguous.
    for (int64_t least = whole; const Dims& cut : cuts) {
        if (whole > affordable_bytes && can_cut(slice.problem, cut)) {
            if (const int64_t bytes = working_bytes(op, half_of(slice, cut, false).problem);
                bytes < least - least / 6) {
                least = bytes;
                best = &cut;
            }
        }
    }
    if (best == nullptr) {
        slices.push_back(std::move(slice));
        return;
    }
    add_slices(op, cuts, half_of(slice, *best, false), slices);
    add_slices(op, cuts, half_of(slice, *best, true), slices);
}

}  // namespace

const std::byte* Slice::part_of(const Problem& whole, size_t tensor, const std::byte* items,
                                std::vector<std::byte>& copy) const {
    const TensorDesc& part = problem.tensors[tensor];
    const Dims strides = dense_strides(whole.tensors[tensor].item_shape());
    TensorDesc view = TensorDesc::dense(part.name, part.role, part.dtype, part.shape, part.memory_order);
    view.set_view(strides, 0);
    view.offset = view.index_of(origins[tensor]);
    if (view.span == view.items()) {
        return items + view.offset * view.item_bytes();
    }
    copy.resize(view.dense_bytes());
    gather(view, items, copy.data());
    return copy.data();
}

int64_t Slice::position_in_whole(const Problem& whole, size_t tensor, int64_t position) const {
    const Dims at = coordinates_of(position, problem.tensors[tensor].shape);
    int64_t found = 0;
    for (size_t axis = 0; axis < at.size(); ++axis) {
        found = found * whole.tensors[tensor].shape[axis] + origins[tensor][axis] + at[axis];
    }
    return found;
}

int64_t Slice::position_in_part(const Problem& whole, size_t tensor, int64_t position) const {
    const Dims at = coordinates_of(position, whole.tensors[tensor].shape);
    int64_t found = 0;
    for (size_t axis = 0; axis < at.size(); ++axis) {
        const int64_t own = at[axis] - origins[tensor][axis];
        if (own < 0 || own >= problem.tensors[tensor].shape[axis]) {
            return -1;
        }
        found = found * problem.tensors[tensor].shape[axis] + own;
    }
    return found;
}

int64_t working_bytes(const Operator& op, const Problem& problem) {
    int64_t bytes = 0;
    for (const TensorDesc& tensor : problem.tensors) {
        bytes += tensor.count() * (tensor.role == Role::output ? 12
                                   : op.reference.reads_stored ? 0
                                                               : 8) +
                 tensor.dense_bytes();
    }
    return bytes;
}

std::vector<Slice> slices_of(const Operator& op, const Problem& problem) {
    Slice whole{problem, {}};
    for (const TensorDesc& tensor : problem.tensors) {
        whole.origins.emplace_back(tensor.rank(), 0);
    }
    std::vector<Slice> slices;
    add_slices(op, op.reference.independent_axes ? op.reference.independent_axes(problem) : std::vector<Dims>(),
               std::move(whole), slices);
    return slices;
}

}  // namespace aclbench
