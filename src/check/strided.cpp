#include "check/strided.h"

#include <algorithm>
#include <array>
#include <cstring>
#include "base/arithmetic.h"
#include "tensor/boxes.h"

namespace aclbench {
namespace {

/// Each axis steps past all of those inside it, so a walk meets the items in rising order.
bool rises(const Box& box) {
    int64_t reach = 0;
    for (const Box::Axis& axis : box.axes) {
        if (axis.stride <= reach) {
            return false;
        }
        reach += axis.stride * (axis.extent - 1);
    }
    return true;
}

/// Calls `visit(position, index)` with the first item of each row, which runs along the box's first axis.
template <class Visitor>
void for_each_row(const Box& box, Visitor visit) {
    std::array<int64_t, max_box_rank> counters{};
    int64_t position = box.plain_index;
    int64_t index = box.index;
    for (size_t axis = 0; axis < box.axes.size();) {
        visit(position, index);
        for (axis = 1; axis < box.axes.size(); ++axis) {
            const Box::Axis& outer = box.axes[axis];
            const int64_t steps = ++counters[axis] < outer.extent ? 1 : 1 - outer.extent;
            position += steps * outer.plain_stride;
            index += steps * outer.stride;
            if (steps == 1) {
                break;
            }
            counters[axis] = 0;
        }
    }
}

std::vector<Box> logical_boxes(const TensorDesc& tensor) {
    return boxes_of(tensor, dense_strides(tensor.item_shape()));
}

/// Calls `visit(logical byte, buffer byte, bytes)` for pieces that together are all the elements.
template <class Bytes, class Visitor>
void for_each_piece_of(const Box& box, Bytes bytes, Visitor visit) {
    const Box::Axis row = box.axes[0];
    if (row.stride == 1 && row.plain_stride == 1) {
        for_each_row(
            box, [=](int64_t position, int64_t index) { visit(position * bytes, index * bytes, row.extent * bytes); });
        return;
    }
    for_each_row(box, [=](int64_t position, int64_t index) {
        for (int64_t step = 0; step < row.extent; ++step) {
            visit((position + step * row.plain_stride) * bytes, (index + step * row.stride) * bytes, bytes);
        }
    });
}

template <class Visitor>
void for_each_piece(const TensorDesc& tensor, Visitor visit) {
    // With a constant size, a copy is one instruction.
    for (const Box& box : logical_boxes(tensor)) {
        if (const int64_t bytes = tensor.item_bytes(); bytes == 4) {
            for_each_piece_of(box, std::integral_constant<int64_t, 4>(), visit);
        } else if (bytes == 2) {
            for_each_piece_of(box, std::integral_constant<int64_t, 2>(), visit);
        } else if (bytes == 1) {
            for_each_piece_of(box, std::integral_constant<int64_t, 1>(), visit);
        } else {
            for_each_piece_of(box, bytes, visit);
        }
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
        covered = std::max(covered, index + count);
    };
    // Zero strides for the copy let more axes merge. Axes of stride 0 are dropped, since they reach no new item.
    std::vector<Box> boxes = boxes_of(tensor, Dims(tensor.rank(), 0));
    for (Box& box : boxes) {
        std::erase_if(box.axes, [](const Box::Axis& axis) { return axis.stride == 0; });
        box.axes.resize(std::max<size_t>(box.axes.size(), 1));
    }
    const bool in_order = boxes.size() == 1 && rises(boxes[0]);
    std::vector<std::pair<int64_t, int64_t>> runs;
    for (const Box& box : boxes) {
        for_each_row(box, [&, row = box.axes[0]](int64_t /*position*/, int64_t index) {
            const int64_t run = row.stride == 1 ? row.extent : 1;
            for (int64_t step = 0; step < row.extent; step += run) {
                in_order ? pass_elements(index + step * row.stride, run)
                         : runs.push_back({index + step * row.stride, run});
            }
        });
    }
    std::ranges::sort(runs);
    for (const auto& [index, count] : runs) {
        pass_elements(index, count);
    }
    pass_elements(tensor.span, 0);
}

TensorDesc with_whole_blocks(TensorDesc tensor) {
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        tensor.shape[axis] = round_up(tensor.shape[axis], tensor.block_length(axis));
    }
    return tensor;
}

void for_each_tail(const TensorDesc& tensor, const std::function<void(int64_t, int64_t)>& visit) {
    std::vector<std::pair<int64_t, int64_t>> outside;
    for_each_gap(with_whole_blocks(tensor), [&](int64_t begin, int64_t end) { outside.emplace_back(begin, end); });
    auto next = outside.begin();
    for_each_gap(tensor, [&](int64_t begin, int64_t end) {
        for (; next != outside.end() && next->first < end; begin = next++->second) {
            if (next->first > begin) {
                visit(begin, next->first);
            }
        }
        if (begin < end) {
            visit(begin, end);
        }
    });
}

void for_each_element(const TensorDesc& tensor, const std::function<void(int64_t, int64_t)>& visit) {
    for (const Box& box : logical_boxes(tensor)) {
        for_each_row(box, [&, row = box.axes[0]](int64_t position, int64_t index) {
            for (int64_t step = 0; step < row.extent; ++step) {
                visit(position + step * row.plain_stride, index + step * row.stride);
            }
        });
    }
}

}  // namespace aclbench
