#pragma once

#include "base/random.h"
#include "op/operator.h"

// What operators share whose outputs are sums of products. Their tensors are two operands, perhaps a bias, and dst.
// `terms` is the number of products in a typical output.

namespace aclbench {

Key bias_key();
TensorSpec bias_tensor();
/// See Operator::common_mixes.
std::vector<std::array<DType, 3>> product_mixes();

/// Whether both operands are 8-bit integers.
bool multiplies_integers(const Problem& problem);
/// The rules on the types and quantizations of all tensors.
void require_product_operands(const Problem& problem, bool per_channel);

/// See Operator::quantize. Unless the user decides otherwise, outputs spread over about +-6, so that relu6 clips a few.
void quantize_products(Problem& problem, int64_t terms, bool per_channel, Random& random);

/// See Operator::data_recipes. `clipped` is for outputs that relu6 follows.
DataRecipes product_recipes(const Problem& problem, int64_t terms, bool clipped, DType accumulator);

}  // namespace aclbench
