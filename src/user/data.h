#pragma once

#include "op/reference_job.h"
#include "user/definition.h"

// The inputs of a user's operator, and its answers.

namespace aclbench::user {

DataRecipes data_recipes(const Definition& definition, const Problem& problem, DType accumulator);

// See UserOperator.

void restrict_inputs(const Definition& definition, const Problem& problem, uint64_t seed,
                     const std::vector<std::byte*>& inputs);
void compute(const Definition& definition, const ReferenceJob& job, Values values);

/// Whether a tensor's elements cross to the reference as they are stored. All others cross as doubles.
bool is_integral(DType dtype);

}  // namespace aclbench::user
