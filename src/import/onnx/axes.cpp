#include "import/onnx/axes.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"

namespace aclbench {

int64_t resolved_axis(int64_t axis, int64_t rank) {
    require(axis >= -rank && axis < rank, "there is no axis {} at rank {}", axis, rank);
    return axis < 0 ? axis + rank : axis;
}

Dims resolved_axes(const Dims& axes, int64_t rank) {
    Dims resolved;
    for (const int64_t axis : axes) {
        require(std::ranges::count(resolved, resolved_axis(axis, rank)) == 0, "it names the axis {} twice", axis);
        resolved.push_back(resolved_axis(axis, rank));
    }
    return resolved;
}

Dims all_axes(int64_t rank) {
    Dims axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

Dims extents_between(const Dims& shape, int64_t begin, int64_t end) {
    require(begin >= 0 && begin <= end && end <= std::ssize(shape), "the shape [{}] has too few axes",
            format_shape(shape));
    return {shape.begin() + begin, shape.begin() + end};
}

int64_t count_between(const Dims& shape, int64_t begin, int64_t end) {
    return element_count(extents_between(shape, begin, end));
}

Dims raised_to_rank(Dims shape, int64_t rank) {
    shape.insert(shape.begin(), std::max<int64_t>(rank - std::ssize(shape), 0), 1);
    return shape;
}

Dims broadcast_shape(const std::vector<Dims>& shapes) {
    Dims result;
    for (const Dims& given : shapes) {
        const Dims before = result;
        result = raised_to_rank(result, std::ssize(given));
        const Dims shape = raised_to_rank(given, std::ssize(result));
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            require(shape[axis] == result[axis] || shape[axis] == 1 || result[axis] == 1,
                    "the shapes {} and {} cannot be broadcast together", format_shape(before), format_shape(given));
            result[axis] = shape[axis] == 1 ? result[axis] : shape[axis];
        }
    }
    return result;
}

std::vector<Dims> merge_broadcast_axes(std::vector<Dims> shapes) {
    const Dims result = broadcast_shape(shapes);
    if (std::ssize(result) <= max_rank) {
        return shapes;
    }
    for (Dims& shape : shapes) {
        shape = raised_to_rank(shape, std::ssize(result));
    }
    std::vector<Dims> merged(shapes.size());
    std::vector<bool> previous;
    for (size_t axis = 0; axis < result.size(); ++axis) {
        if (result[axis] == 1) {
            continue;
        }
        std::vector<bool> broadcasts(shapes.size());
        std::transform(shapes.begin(), shapes.end(), broadcasts.begin(),
                       [&](const Dims& shape) { return shape[axis] == 1; });
        for (size_t input = 0; input < shapes.size(); ++input) {
            if (broadcasts != previous) {
                merged[input].push_back(1);
            }
            merged[input].back() = checked_mul(merged[input].back(), shapes[input][axis]);
        }
        previous = broadcasts;
    }
    return merged;
}

MergedAxes merge_axes(const Dims& shape, const Dims& axes) {
    if (std::ssize(shape) <= max_rank) {
        return {shape, axes};
    }
    MergedAxes merged{{}, axes};
    bool in_run = false;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        const auto named = std::ranges::find(axes, axis);
        if (named != axes.end()) {
            merged.axes[named - axes.begin()] = std::ssize(merged.shape);
            merged.shape.push_back(shape[axis]);
            in_run = false;
        } else if (in_run) {
            merged.shape.back() = checked_mul(merged.shape.back(), shape[axis]);
        } else if (shape[axis] != 1) {
            merged.shape.push_back(shape[axis]);
            in_run = true;
        }
    }
    return merged;
}

}  // namespace aclbench
