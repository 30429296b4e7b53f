#include "check/strided.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace aclbench {
namespace {

/// A tensor's axes in memory order, innermost first, with those merged that follow each other both in the buffer and in
/// logical order.
class RowWalk {
public:
    struct Axis {
        int64_t extent = 1;
        int64_t stride = 1;
        int64_t logical_stride = 1;
    };

    explicit RowWalk(const TensorDesc& tensor) : offset_(tensor.offset) {
        int64_t logical_stride = 1;
        for (int axis = tensor.rank(); axis-- > 0; logical_stride *= tensor.shape[axis]) {
            if (tensor.shape[axis] == 1) {
                continue;
            }
            if (rank_ > 0 && tensor.strides[axis] == axes_[rank_ - 1].stride * axes_[rank_ - 1].extent) {
                axes_[rank_ - 1].extent *= tensor.shape[axis];
            } else {
                axes_[rank_++] = {tensor.shape[axis], tensor.strides[axis], logical_stride};
            }
        }
        std::partial_sort(axes_.begin(), axes_.begin() + rank_, axes_.begin() + rank_,
                          [](const Axis& a, const Axis& b) { return a.stride < b.stride; });
    }

    const Axis& row() const { return axes_[0]; }

    /// Each axis steps past all of those inside it, so the walk meets the elements in rising order.
    bool rises() const {
        int64_t reach = 0;
        for (int axis = 0; axis < rank_; ++axis) {
            if (axes_[axis].stride <= reach) {
                return false;
            }
            reach += axes_[axis].stride * (axes_[axis].extent - 1);
        }
        return true;
    }

    /// Calls `visit(position, index)` with the first element of each row.
    template <class Visitor>
    void for_each_row(Visitor visit) const {
        std::array<int64_t, max_rank> counters{};
        int64_t position = 0;
        int64_t index = offset_;
        for (int axis = 0; axis < std::max(rank_, 1);) {
            visit(position, index);
            for (axis = 1; axis < rank_; ++axis) {
                const Axis& outer = axes_[axis];
                const int64_t steps = ++counters[axis] < outer.extent ? 1 : 1 - outer.extent;
                position += steps * outer.logical_stride;
                index += steps * outer.stride;
                if (steps == 1) {
                    break;
                }
                counters[axis] = 0;
            }
        }
    }

private:
    std::array<Axis, max_rank> axes_;
    int rank_ = 0;
    int64_t offset_;
};

/// Calls `visit(logical byte, buffer byte, bytes)` for pieces that together are all the elements.
template <int64_t Bytes, class Visitor>
void for_each_piece_of(const RowWalk& walk, Visitor visit) {
    const RowWalk::Axis row = walk.row();
    if (row.stride == 1 && row.logical_stride == 1) {
        walk.for_each_row(
            [=](int64_t position, int64_t index) { visit(position * Bytes, index * Bytes, row.extent * Bytes); });
        return;
    }
    walk.for_each_row([=](int64_t position, int64_t index) {
        for (int64_t step = 0; step < row.extent; ++step) {
            visit((position + step * row.logical_stride) * Bytes, (index + step * row.stride) * Bytes, Bytes);
        }
    });
}

template <class Visitor>
void for_each_piece(const TensorDesc& tensor, Visitor visit) {
    const RowWalk walk(tensor);
    switch (tensor.item_bytes()) {
        case 1:
            return for_each_piece_of<1>(walk, visit);
        case 2:
            return for_each_piece_of<2>(walk, visit);
        case 4:
            return for_each_piece_of<4>(walk, visit);
        default:
            return for_each_piece_of<8>(walk, visit);
    }
}

}  // namespace

void scatter(const TensorDesc& tensor, const std::byte* logical, std::byte* buffer) {
    for_each_piece(tensor,
                   [=](int64_t from, int64_t to, int64_t bytes) { std::memcpy(buffer + to, logical + from, bytes); });
}

void gather(const TensorDesc& tensor, const std::byte* buffer, std::byte* logical) {
    for_each_piece(tensor,
                   [=](int64_t to, int64_t from, int64_t bytes) { std::memcpy(logical + to, buffer + from, bytes); });
}

bool holds_elements(const TensorDesc& tensor, const std::byte* buffer, const std::byte* logical) {
    bool equal = true;
    for_each_piece(tensor, [=, &equal](int64_t wanted, int64_t held, int64_t bytes) {
        if (std::memcmp(logical + wanted, buffer + held, bytes) != 0) {
            equal = false;
        }
    });
    return equal;
}

void for_each_gap(const TensorDesc& tensor, const std::function<void(int64_t, int64_t)>& visit) {
    int64_t covered = 0;
    const auto pass_elements = [&](int64_t index, int64_t count) {
        if (index > covered) {
            visit(covered, index);
        }
        covered = index + count;
    };
    // An axis of stride 0 adds no place.
    TensorDesc places = tensor;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        places.shape[axis] = tensor.strides[axis] == 0 ? 1 : tensor.shape[axis];
    }
    const RowWalk walk(places);
    if (walk.rises()) {
        walk.for_each_row([&, row = walk.row()](int64_t /*position*/, int64_t index) {
            const int64_t run = row.stride == 1 ? row.extent : 1;
            for (int64_t step = 0; step < row.extent; step += run) {
                pass_elements(index + step * row.stride, run);
            }
        });
    } else {
        std::vector<int64_t> indices;
        for_each_element(places, [&](int64_t /*position*/, int64_t index) { indices.push_back(index); });
        std::sort(indices.begin(), indices.end());
        for (const int64_t index : indices) {
            pass_elements(index, 1);
        }
    }
    pass_elements(tensor.span, 0);
}

void for_each_element(const TensorDesc& tensor, const std::function<void(int64_t, int64_t)>& visit) {
    const RowWalk walk(tensor);
    walk.for_each_row([&, row = walk.row()](int64_t position, int64_t index) {
        for (int64_t step = 0; step < row.extent; ++step) {
            visit(position + step * row.logical_stride, index + step * row.stride);
        }
    });
}

}  // namespace aclbench
