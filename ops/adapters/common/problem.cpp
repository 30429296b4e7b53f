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

Tensor Tensor::transposed(const Dims& order) const {
    Tensor result = *this;
    for (int axis = 0; axis < rank(); ++axis) {
        result.shape[axis] = shape[order[axis]];
        result.strides[axis] = strides[order[axis]];
    }
    return result;
}

Tensor Tensor::with_rank(int new_rank) const {
    Tensor result = *this;
    const int added = new_rank - rank();
    if (added > 0) {
        result.shape.insert(result.shape.begin(), added, 1);
        result.strides.insert(result.strides.begin(), added, shape[0] * strides[0]);
    } else {
        result.shape.erase(result.shape.begin(), result.shape.begin() - added);
        result.strides.erase(result.strides.begin(), result.strides.begin() - added);
    }
    return result;
}

std::optional<Rows> Tensor::as_rows(int first_inner_axis) const {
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
    Tensor dst = problem.dst();
    if (problem.flag("keepdims")) {
        return dst;
    }
    const int rank = problem.tensor("src").rank();
    int next = dst.rank();
    dst.shape.assign(rank, 1);
    dst.strides.assign(rank, 1);
    for (int axis = rank - 1; axis >= 0; --axis) {
        if (!problem.flag("reduce" + std::to_string(axis))) {
            dst.shape[axis] = problem.dst().shape[--next];
            dst.strides[axis] = problem.dst().strides[next];
        } else if (axis + 1 < rank) {
            dst.strides[axis] = dst.shape[axis + 1] * dst.strides[axis + 1];
        }
    }
    return dst;
}

}  // namespace adapter
