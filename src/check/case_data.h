#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <span>
#include "op/case.h"
#include "op/kernel.h"

namespace aclbench {

/// One set of inputs with its answer, as byte offsets into a block that the supervisor shares with its workers.
/// Everything is dense and in logical order.
struct DataSet {
    std::string name;
    DataTraits traits;
    /// The value of the case key `values` that brought it in.
    Values values = Values::usual;
    /// The terms of its sums have one sign.
    bool one_signed = false;
    std::vector<int64_t> inputs;
    /// Stored elements if `error_bound` is -1, to be compared as bits; otherwise doubles in stored units.
    int64_t answer = 0;
    /// A float for each output: see ReferenceJob::error_bound.
    int64_t error_bound = -1;
    /// The error_bound of a set whose terms have the same scale, and of which none is zero.
    int64_t typical_error_bound = -1;
};

struct DataLayout {
    std::vector<DataSet> sets;
    int64_t bytes = 0;
    /// See `accumulator_for_data`.
    DType accumulator = DType::f32;
    /// For Verdict::omitted_checks.
    std::vector<std::string> omitted;
    /// What `make_data` needs besides.
    int64_t scratch_bytes = 0;
    /// Cases with equal keys have equal data under one seed and one accumulator.
    uint64_t key = 0;
};

/// A narrow accumulator gets data sets of its own. All others get those of f32.
inline DType accumulator_for_data(const Liberties& liberties) {
    return is_narrow(liberties.accumulator) ? liberties.accumulator : DType::f32;
}

/// What the reference gives for these stored inputs, rounded to the output's type. All is dense and in logical order.
std::vector<std::byte> stored_answer(const Operator& op, const Problem& problem,
                                     const std::vector<std::span<const std::byte>>& inputs);

DataLayout plan_data(const Case& checked, DType accumulator = DType::f32);

/// Fills the inputs and runs the reference. Returns how the reference differs from the case's `expect` file, or
/// nothing if it agrees or there is none.
std::string make_data(const Case& checked, uint64_t seed, const DataLayout& layout, std::byte* block);

}  // namespace aclbench
