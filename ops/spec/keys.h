#pragma once

#include <string>
#include <vector>

#include "op/operator.h"
#include "op/shape_random.h"

// The pieces from which schemas are put together.

namespace aclbench {

/// f32, f16, bf16 and both f8 types.
std::vector<DType> float_dtypes();
/// Those, qasymm8 and qasymm8_signed, and then any others that are given.
std::vector<DType> float_and_quantized_dtypes(const std::vector<DType>& others = {});
/// All but the block types, whose elements cannot be moved one by one.
std::vector<DType> element_dtypes();

Key shape_key();
/// The key `fn`, which must be given.
Key function_key(std::vector<std::string> words, std::vector<std::string> known_as = {"function", "alg", "mode"});
/// A boolean that is false by default.
Key flag_key(std::string name, std::vector<std::string> known_as = {});
/// The key `axis`, by default the last.
Key axis_key();
/// The position of a choice among its words, as the enumeration that lists them in the same order.
int word_index(const Value& choice, const std::vector<std::string>& words);

/// Operator::flops for an operator that does about this many operations for each element of its output.
std::function<double(const Problem&)> flops_per_output(double operations);
/// Reference::independent_axes for tensors whose axes line up at their ends, as they do when broadcast.
std::vector<Dims> aligned_axes_but(const Problem& problem, const Dims& excluded);

}  // namespace aclbench
