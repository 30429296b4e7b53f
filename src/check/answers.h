#pragma once

#include <functional>
#include <vector>

#include "check/compare.h"
#include "op/operator.h"

// Running an operator's reference. `inputs` are stored items, dense and in logical order. The answers lie in `block`,
// where a set's `outputs` say.

namespace aclbench {

/// `index` counts outputs.
Expectation expectation_of(const Operator& op, const Problem& problem, size_t index);

/// `reserve` takes a number of bytes, and gives their offset.
std::vector<DataSet::Output> place_answers(const Operator& op, const Problem& problem,
                                           const std::function<int64_t(int64_t)>& reserve);

/// `scratch` may be empty. Passing the same one again saves allocating it.
void compute_answers(const Operator& op, const Problem& problem, const DataSet& set, const Precision& precision,
                     const std::vector<const std::byte*>& inputs, std::byte* block, std::vector<double>& scratch);

/// One for each output. They point into all the arguments but the last.
std::vector<Answer> answers_in(const Operator& op, const Problem& problem, const DataSet& set,
                               const std::vector<const std::byte*>& inputs, const std::byte* block,
                               const Allowance& allowance);

/// The answers to one problem, in memory of their own.
class OwnAnswers {
public:
    /// Replaces the earlier ones. The result points into this and into all the arguments but `like`.
    std::vector<Answer> compute(const Operator& op, const Problem& problem, const DataSet& like,
                                const Precision& precision, const std::vector<const std::byte*>& inputs,
                                const Allowance& allowance);

private:
    DataSet set_;
    std::vector<std::byte> block_;
    std::vector<double> scratch_;
};

/// The answer rounded to the output's type.
std::vector<std::byte> stored_answer(const Answer& answer);

}  // namespace aclbench
