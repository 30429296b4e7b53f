#pragma once

#include <vector>

#include "op/problem.h"
#include "ops/kernels/strided_axes.h"

namespace aclbench {

constexpr size_t most_map_inputs = 5;

/// One number for the output, and then one for each input.
using PerOperand = std::array<int64_t, most_map_inputs + 1>;
using OperandAxis = AxisOf<most_map_inputs + 1>;

/// A box of an elementwise operator's output, with the elements of the inputs that go into it.
struct ElementWalk {
    /// Into the buffers.
    PerOperand offsets{};
    /// Merged, in the output's memory order.
    std::vector<OperandAxis> axes;

    static ElementWalk of(const StridedAxes& axes, const PerTensor& offsets);
};

/// For inputs that are broadcast as in NumPy.
std::vector<ElementWalk> broadcast_walks(const Problem& problem);

/// For inputs after the first that have an element for each index of `axis`. With a `block` above 0 they have the
/// output's rank instead, and an element for so many neighbours along that axis.
std::vector<ElementWalk> walks_along(const Problem& problem, int64_t axis, int64_t block = 0);

/// One of the two, as the parameters of `quantize` and `dequantize` say.
std::vector<ElementWalk> scaled_walks(const Problem& problem);

}  // namespace aclbench
