#include "common/problem.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace adapter {

void require(bool condition, const std::string& otherwise) {
    if (!condition) {
        throw Unsupported(otherwise);
    }
}

Dims dense_strides(const Dims& shape) {
    Dims strides(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t{1}, std::multiplies());
    return strides;
}

int64_t Tensor::count() const {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

int64_t Tensor::block_length(int axis) const {
    int64_t length = 1;
    for (const Block& block : blocks) {
        length *= block.axis == axis ? block.size : 1;
    }
    return length;
}

Tensor Tensor::transposed(const Dims& order) const {
    Tensor result = *this;
    for (int axis = 0; axis < rank(); ++axis) {
        result.shape[axis] = shape[order[axis]];
        result.strides[axis] = strides[order[axis]];
    }
    for (Block& block : result.blocks) {
        block.axis = std::find(order.begin(), order.end(), block.axis) - order.begin();
    }
    return result;
}

Tensor Tensor::with_rank(int new_rank) const {
    Tensor result = *this;
    const int added = new_rank - rank();
    if (added > 0) {
        int64_t whole = 0;
        for (int axis = 0; axis < rank(); ++axis) {
            whole = std::max(whole, block_count(axis) * strides[axis]);
        }
        result.shape.insert(result.shape.begin(), added, 1);
        result.strides.insert(result.strides.begin(), added, whole);
    } else {
        result.shape.erase(result.shape.begin(), result.shape.begin() - added);
        result.strides.erase(result.strides.begin(), result.strides.begin() - added);
    }
    for (Block& block : result.blocks) {
        block.axis += added;
    }
    return result;
}

std::optional<Rows> Tensor::as_rows(int first_inner_axis) const {
    if (!blocks.empty()) {
        return std::nullopt;
    }
    Rows rows{.count = 1, .length = 1, .stride = 1};
    for (int axis = rank() - 1; axis >= 0; --axis) {
        if (shape[axis] == 1) {
            continue;
        }
        if (axis >= first_inner_axis) {
            if (strides[axis] != rows.length) {
                return std::nullopt;
            }
            rows.stride = rows.length *= shape[axis];
            continue;
        }
        if (rows.count == 1) {
            rows.stride = strides[axis];
        }
        if (rows.stride < rows.length || strides[axis] != rows.count * rows.stride) {
            return std::nullopt;
        }
        rows.count *= shape[axis];
    }
    return rows;
}

const Tensor* Problem::find(const std::string& name) const {
    const auto found =
        std::find_if(tensors.begin(), tensors.end(), [&](const Tensor& tensor) { return tensor.name == name; });
    return found == tensors.end() ? nullptr : &*found;
}

const Tensor& Problem::tensor(const std::string& name) const {
    const Tensor* found = find(name);
    if (found == nullptr) {
        throw Unsupported("the problem has no tensor " + name);
    }
    return *found;
}

Tensor Problem::in_layout_order(const std::string& name) const {
    const Tensor& logical = tensor(name);
    const bool nhwc = logical.rank() == 4 && has("layout") && word("layout") == "nhwc";
    return nhwc ? logical.transposed({0, 2, 3, 1}) : logical;
}

Window Window::covering_output() const {
    Window fitted = *this;
    for (Axis* axis : {&fitted.h, &fitted.w}) {
        const int64_t needed = (axis->output - 1) * axis->stride + axis->reach() - axis->input - axis->before;
        axis->after = std::clamp(axis->after, needed, needed + axis->stride - 1);
    }
    return fitted;
}

Window window_of(const Problem& problem) {
    const auto axis = [&](int index, const std::string& suffix, const char* before, const char* after) {
        return Window::Axis{problem.tensor("src").shape[index],
                            problem.dst().shape[index],
                            problem.integer("kernel_" + suffix),
                            problem.integer("stride_" + suffix),
                            problem.integer("dilation_" + suffix),
                            problem.integer(before),
                            problem.integer(after)};
    };
    return {axis(2, "h", "pad_top", "pad_bottom"), axis(3, "w", "pad_left", "pad_right")};
}

Dims permutation_of(const Problem& problem) {
    Dims perm(problem.dst().rank());
    for (size_t axis = 0; axis < perm.size(); ++axis) {
        perm[axis] = problem.integer("perm" + std::to_string(axis));
    }
    return perm;
}

Tensor reduced_with_kept_axes(const Problem& problem) {
    if (problem.flag("keepdims")) {
        return problem.dst();
    }
    const int rank = problem.tensor("src").rank();
    const int added = rank - problem.dst().rank();
    Dims order(rank);
    int next_added = 0;
    int next_kept = added;
    for (int axis = 0; axis < rank; ++axis) {
        order[axis] = problem.flag("reduce" + std::to_string(axis)) ? next_added++ : next_kept++;
    }
    Tensor dst = problem.dst().with_rank(rank).transposed(order);
    // Libraries tell a layout by its strides, so each new axis gets the one that it would have under `keepdims`.
    int64_t inner = 1;
    for (const Block& block : dst.blocks) {
        inner *= block.size;
    }
    for (int axis = rank - 1; axis >= 0; --axis) {
        if (order[axis] < added) {
            dst.strides[axis] = inner;
        }
        inner = dst.block_count(axis) * dst.strides[axis];
    }
    return dst;
}

}  // namespace adapter
