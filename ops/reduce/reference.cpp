#include "ops/spec/reference.h"

#include "ops/reduce/reduce.h"

namespace aclbench::reduce {
namespace {

/// Calls `visit(output position, value)` for each of the input's elements.
template <class Visit>
void visit_terms(const ReferenceJob& job, Visit visit) {
    const Dims& shape = job.problem.tensors[0].shape;
    const std::vector<bool> reduced = reduced_axes(job.problem);
    Dims output_steps(shape.size());
    int64_t step = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
        output_steps[axis] = reduced[axis] ? 0 : step;
        step *= reduced[axis] ? 1 : shape[axis];
    }
    const int64_t columns = shape.back();
    Dims at(shape.size());
    int64_t start = 0;
    for (int64_t first = 0; first < std::ssize(job.values[0]); first += columns) {
        for (int64_t column = 0; column < columns; ++column) {
            visit(start + column * output_steps.back(), job.values[0][first + column]);
        }
        for (size_t axis = shape.size() - 1; axis-- > 0; start -= shape[axis] * output_steps[axis], at[axis] = 0) {
            start += output_steps[axis];
            if (++at[axis] < shape[axis]) {
                break;
            }
        }
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Function function = function_of(job.problem);
    const std::span<double> result = job.result;
    if (function == Function::max || function == Function::min) {
        const bool largest = function == Function::max;
        std::fill(result.begin(), result.end(), largest ? -HUGE_VAL : HUGE_VAL);
        visit_terms(job, [&](int64_t at, double value) {
            result[at] = largest ? larger_of(result[at], value) : smaller_of(result[at], value);
        });
        return;
    }
    std::fill(result.begin(), result.end(), 0);
    std::vector<double> magnitudes(result.size());
    visit_terms(job, [&](int64_t at, double value) {
        result[at] += value;
        magnitudes[at] += std::fabs(value);
    });
    const int64_t terms = std::ssize(job.values[0]) / std::ssize(result);
    const SumError error(job, terms);
    for (size_t at = 0; at < result.size(); ++at) {
        if (function == Function::mean) {
            job.error_bound[at] = error.of_mean(result[at], magnitudes[at], static_cast<double>(terms));
            result[at] /= static_cast<double>(terms);
        } else {
            job.error_bound[at] = error.of_sum(result[at], magnitudes[at]);
        }
    }
}

}  // namespace aclbench::reduce
