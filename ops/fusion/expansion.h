#pragma once

#include <map>

#include "ops/fusion/spread.h"

namespace aclbench::fusion {

/// A tensor that is not taken apart, by its storage, and its spread over the result.
using Leaf = std::pair<TensorId, Spread>;
/// A product of leaves, each with its exponent.
using Monomial = std::map<Leaf, double>;
/// A sum of monomials, each with its coefficient. It is the same however a model orders and groups its arithmetic.
using Expansion = std::map<Monomial, double>;

/// Multiplies out the elementwise arithmetic that leads to a tensor, back to `stop` at most. A sum stays a leaf where
/// it has an exponent other than 1 or 2. Throws Refusal if that takes many steps.
Expansion expanded(const Graph& graph, TensorId id, TensorId stop);

}  // namespace aclbench::fusion
