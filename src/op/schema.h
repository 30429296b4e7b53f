#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "op/operator.h"

// What follows from an operator's schema.

namespace aclbench {

// In schema.cpp: from keys to a problem.

/// Every tensor that a case with these keys can have, an optional bias included. Null keys ask for those of any case.
std::vector<std::string> tensor_names(const Operator& op, const Value& keys);
std::vector<std::string> output_names(const Operator& op);
/// The tensors that a case with these keys has, each with its own name and role.
std::vector<TensorSpec> present_tensors(const Operator& op, const Value& keys);
/// The schema's entry for a tensor of one of its problems.
const TensorSpec& spec_of(const Operator& op, const TensorDesc& tensor);
DType usual_type(const TensorSpec& tensor, DType first, const Value& settings);
/// See Reference::is_exact.
bool has_exact_output(const Operator& op, const Problem& problem, size_t output = 0);
/// The numbers of a per-axis key that covers `count` axes. The problem must have its parameters.
std::vector<Value> per_axis_values(const Problem& problem, const std::string& parameter, int64_t count);
/// The order of a tensor's axes in memory if it has no format.
Dims usual_order(const TensorSpec& tensor, const Value& settings, size_t rank);

/// Gives equal cases equal keys. What makes no sense is left for `describe` to refuse. Throws as Operator::resolve.
void resolve_keys(const Operator& op, Value& keys);
/// The one spelling of the case key `dtype`: a word if that says it all, or else a mapping of the first input and of
/// each tensor whose type is not its usual one. `dtype` is a word, a mapping or null.
Value canonical_dtype(const Operator& op, const Value& keys, const Value& dtype);
/// The parameters and dense tensors of resolved keys. Throws Refusal if the case is invalid.
Problem describe(const Operator& op, const Value& keys, const Value& dtype);
/// Follows the operator's name in a table.
std::string problem_title(const Operator& op, const Problem& problem);

// In validation.cpp: the rules.

/// Whether some tensor's type is not the usual one.
bool mixes_types(const Operator& op, const Problem& problem);
/// Throws Refusal unless the operator is defined for these types, as far as its schema says.
void require_types(const Operator& op, const Problem& problem);
/// The operator's own verdict, on descriptors alone: its rules, the outputs' shapes and types, and that every view
/// fits its buffer. Every built-in implementation's `validate` starts with it.
Status validate_problem(const Operator& op, const Problem& problem);

// In edge_cases.cpp: keys for hunts.

/// See Operator::generate.
Value generate_keys(const Operator& op, ShapeRandom& random, DType dtype, int64_t max_steps);
/// Smaller cases that need several numbers changed at once, such as an axis dropped from `shape` and `perm`.
std::vector<Value> simpler_keys(const Operator& op, const Value& keys);
/// Every problem of an operator has the same parameters, so any one shows their names and types.
Problem sample_problem(const Operator& op);

}  // namespace aclbench
