#pragma once

#include <memory>

#include "graph/graph.h"

namespace aclbench {

/// A tensor whose data is made from a seed, and what is known of its use.
struct SeededTensor {
    /// Where a tensor has several uses, the later in this list decides.
    enum class Use { unknown, term, bias, factor, positive, table, weights, zero_point, scale, indices };

    std::string name;
    DType dtype = DType::f32;
    Dims shape;
    bool is_input = false;
    uint64_t seed = 0;

    Use use = Use::unknown;
    /// Of weights: the products in one sum, and by how much the sum should grow the variance.
    int64_t fan_in = 1;
    double gain = 1;
    /// Of indices: the size of the smallest table.
    int64_t limit = INT64_MAX;
    /// Of a scale: the tensor that it dequantizes. A bias has the product of two other scales instead.
    std::shared_ptr<const SeededTensor> quantized = {};
    std::vector<std::function<std::vector<double>()>> factors = {};

    void note(Use found) { use = std::max(use, found); }
    Items items() const;
};

}  // namespace aclbench
