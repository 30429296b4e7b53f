#include "ops/kernels/element_walk.h"

namespace aclbench {
namespace {

/// Its axes are the output's, in logical order.
ElementWalk unmerged_walk(const Problem& problem) {
    const TensorDesc& output = problem.output();
    ElementWalk walk{{output.offset}, {}};
    for (int axis = 0; axis < output.rank(); ++axis) {
        walk.axes.push_back({output.shape[axis], {output.strides[axis]}});
    }
    for (size_t index = 0; index < problem.input_count(); ++index) {
        const TensorDesc& input = problem.tensors[index];
        walk.offsets.at(index + 1) = input.offset;
        for (int own = 0; own < input.rank(); ++own) {
            walk.axes[own + output.rank() - input.rank()].strides[index + 1] =
                input.shape[own] > 1 ? input.strides[own] : 0;
        }
    }
    return walk;
}

ElementWalk merged_walk(const ElementWalk& walk) {
    return {walk.offsets, merge_axes(walk.axes, 0)};
}

}  // namespace

ElementWalk ElementWalk::of(const StridedAxes& axes, const PerTensor& offsets) {
    ElementWalk walk{{offsets[0], offsets[1], offsets[2]}, {}};
    for (const StridedAxis& axis : axes) {
        walk.axes.push_back({axis.extent, {axis.strides[0], axis.strides[1], axis.strides[2]}});
    }
    return walk;
}

std::vector<ElementWalk> broadcast_walks(const Problem& problem) {
    return {merged_walk(unmerged_walk(problem))};
}

std::vector<ElementWalk> walks_along(const Problem& problem, int64_t axis, int64_t block) {
    ElementWalk whole = unmerged_walk(problem);
    const OperandAxis along = whole.axes[axis];
    if (block == 0) {
        for (size_t operand = 2; operand < along.strides.size(); ++operand) {
            std::swap(whole.axes[axis].strides[operand], whole.axes.back().strides[operand]);
        }
        return {merged_walk(whole)};
    }
    block = std::min(block, along.extent);
    OperandAxis blocks{along.extent / block, along.strides};
    blocks.strides[0] *= block;
    blocks.strides[1] *= block;
    ElementWalk rest = whole;
    rest.axes[axis] = {along.extent % block, {along.strides[0], along.strides[1]}};
    for (size_t operand = 0; operand < along.strides.size(); ++operand) {
        rest.offsets[operand] += blocks.extent * blocks.strides[operand];
    }
    whole.axes[axis] = {block, rest.axes[axis].strides};
    whole.axes.push_back(blocks);
    std::vector<ElementWalk> walks{merged_walk(whole)};
    if (rest.axes[axis].extent > 0) {
        walks.push_back(merged_walk(rest));
    }
    return walks;
}

std::vector<ElementWalk> scaled_walks(const Problem& problem) {
    return problem.flag("per_tensor") ? broadcast_walks(problem)
                                      : walks_along(problem, problem.integer("axis"), problem.integer("block_size"));
}

}  // namespace aclbench
