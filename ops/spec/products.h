#pragma once

#include <vector>

#include "op/operator.h"

// What operators share whose outputs are sums of products. Their tensors are two operands, perhaps a bias, and dst.
// `terms` is the number of products in a typical output.

namespace aclbench {

DType bias_dtype(DType dtype);

/// The rules on the types and quantizations of all tensors, and on the bias's shape.
void require_product_operands(const Problem& problem, int64_t bias_length, bool per_channel);

/// Operator::quantize. Unless the user decides otherwise, outputs spread over about +-6, so that relu6 clips a few.
void quantize_products(Problem& problem, int64_t terms, bool per_channel, Random& random);

/// Operator::data_recipes. `clipped` is for outputs that relu6 follows.
DataRecipes product_recipes(const Problem& problem, int64_t terms, bool clipped, DType accumulator);

}  // namespace aclbench
