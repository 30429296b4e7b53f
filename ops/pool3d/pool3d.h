#pragma once

#include "op/catalogue.h"
#include "ops/spec/spatial_window.h"

namespace aclbench::pool3d {

inline bool averages(const Problem& problem) {
    return problem.params.at("mode").is_word("avg");
}

/// What one step along the depth, the height and the width adds to an index. A volume adds its number of elements.
inline std::array<int64_t, 3> index_steps(const Problem& problem) {
    const Dims& shape = problem.tensors[0].shape;
    return problem.flag("column_major") ? std::array<int64_t, 3>{1, shape[2], shape[2] * shape[3]}
                                        : std::array<int64_t, 3>{shape[3] * shape[4], shape[4], 1};
}

}  // namespace aclbench::pool3d
