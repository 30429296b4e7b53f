#include <algorithm>

#include "base/arithmetic.h"
#include "base/status.h"
#include "base/text.h"
#include "ops/concat/concat.h"
#include "ops/spec/keys.h"

namespace aclbench::concat {
namespace {

std::vector<Dims> output_shapes(const Problem& problem) {
    const int64_t axis = problem.integer("axis");
    const TensorDesc& first = problem.tensors[0];
    Dims joined = first.shape;
    joined[axis] = 0;
    for (const TensorDesc& input : problem.inputs()) {
        require(!input.is_scalar, "{} is a scalar, which has no axis to join along", input.name);
        Dims others = input.shape;
        if (input.rank() == first.rank()) {
            others[axis] = joined[axis];
        }
        if (others != joined) {
            throw Refusal(fmt::format("{} has shape {} and {} has {}, but they may differ only on axis {}", first.name,
                                      format_shape(first.shape), input.name, format_shape(input.shape), axis));
        }
        joined[axis] = checked_add(joined[axis], input.shape[axis]);
    }
    return {joined};
}

std::string title(const Problem& problem) {
    const int64_t axis = problem.integer("axis");
    Dims extents(problem.integer("inputs"));
    for (size_t index = 0; index < extents.size(); ++index) {
        extents[index] = problem.tensors[index].shape[axis];
    }
    return fmt::format("{} along axis {} -> {}",
                       extents.size() <= 6 ? join(extents, "+") : plural(std::ssize(extents), "input"), axis,
                       format_shape(problem.output().shape));
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const int rank = random.rank();
    // Libraries pass their inputs in batches of 32 to 128.
    const int64_t inputs = max_steps >= 20'000 && random.chance(0.03)
                               ? random.pick({17, 33, 65, 130})
                               : random.pick<int64_t>({1, 2, 2, 2, 2, 2, 3, 3, 4, random.between(5, 12)});
    const int64_t axis = random.chance(0.3) ? rank - 1 : random.between(0, rank - 1);
    const Dims common = random.full_shape(rank, max_steps / 4 / inputs);
    const bool alike = random.chance(0.2);
    Value::List shapes;
    for (int64_t index = 0; index < inputs; ++index) {
        Dims shape = common;
        shape[axis] = alike || random.chance(0.3) ? common[axis] : random.extent(common[axis] + 2);
        shapes.emplace_back(shape);
    }
    return Value::mapping({{"shapes", shapes}, {"axis", axis}});
}

}  // namespace

std::vector<Copy> copies_of(const Problem& problem, int64_t word_bytes) {
    const TensorDesc& dst = problem.output();
    const int64_t joined = problem.integer("axis");
    const int64_t words = dst.item_bytes() / word_bytes;
    std::vector<Copy> copies;
    int64_t dst_offset = dst.offset;
    for (const TensorDesc& src : problem.inputs()) {
        if (src.count() == 0) {
            continue;
        }
        StridedAxes axes{{words, {1, 1}}};
        for (int axis = 0; axis < src.rank(); ++axis) {
            axes.push_back({src.shape[axis], {dst.strides[axis] * words, src.strides[axis] * words}});
        }
        copies.push_back({static_cast<int>(&src - problem.tensors.data()),
                          merge_axes(axes, 0),
                          {dst_offset * words, src.offset * words}});
        dst_offset += src.shape[joined] * dst.strides[joined];
    }
    return copies;
}

Operator schema() {
    return {
        .name = "concat",
        .keys = {{.name = "shapes", .kind = KeyKind::shapes, .known_as = {"shape", "inputs"}, .parameter = "inputs"},
                 {.name = "axis", .kind = KeyKind::axis, .known_as = {"dim", "axes"}}},
        .tensors = {{.name = "src", .one_for_each = "shapes"}, {"dst", Role::output}},
        .dtypes = element_dtypes(),
        .mixing = Mixing::none,
        .moves_data = true,
        .real_layers = {"shapes: [[1, 64, 28, 28], [1, 128, 28, 28], [1, 32, 28, 28], [1, 32, 28, 28]], axis: 1",
                        "shapes: [[1, 1, 768], [1, 196, 768]], axis: 1",
                        "shapes: [[1, 32, 127, 128], [1, 32, 1, 128]], axis: 2",
                        "shapes: [[1, 32, 16, 64], [1, 32, 16, 64]], axis: 3",
                        "shapes: [[1, 84, 6400], [1, 84, 1600], [1, 84, 400]], axis: 2",
                        "shapes: [[1, 28, 28, 58], [1, 28, 28, 58]], axis: 3"},
        .reference = {.compute = reference, .reads_stored = true},
        .output_shapes = output_shapes,
        .title = title,
        .generate = generate};
}

}  // namespace aclbench::concat
