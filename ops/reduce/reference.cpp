#include "ops/spec/reference.h"

#include <array>
#include <utility>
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
    const TensorDesc& src = job.problem.tensors[0];
    Dims at(shape.size());
    int64_t start = 0;
    std::array<double, 1024> chunk;
    for (int64_t first = 0, count = src.count(); first < count; first += std::ssize(chunk)) {
        const int64_t size = std::min(std::ssize(chunk), count - first);
        decode(src.dtype, &job.stored[0][first * src.item_bytes()], size, chunk.data());
        for (int64_t done = 0; done < size;) {
            const int64_t end = std::min(shape.back(), at.back() + size - done);
            for (int64_t column = at.back(); column < end; ++column) {
                visit(start + column * output_steps.back(), chunk[done++]);
            }
            at.back() = end < shape.back() ? end : 0;
            for (size_t axis = shape.size() - 1; at[axis] == 0 && axis-- > 0;) {
                const int64_t next = at[axis] + 1 < shape[axis] ? at[axis] + 1 : 0;
                start += (next - std::exchange(at[axis], next)) * output_steps[axis];
            }
        }
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Function function = function_of(job.problem);
    const std::span<double> result = job.outputs[0].values;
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
    const int64_t terms = job.problem.tensors[0].count() / std::ssize(result);
    const SumError error(job, terms);
    for (size_t at = 0; at < result.size(); ++at) {
        if (function == Function::mean) {
            job.outputs[0].error_bounds[at] = error.of_mean(result[at], magnitudes[at], static_cast<double>(terms));
            result[at] /= static_cast<double>(terms);
        } else {
            job.outputs[0].error_bounds[at] = error.of_sum(result[at], magnitudes[at]);
        }
    }
}

}  // namespace aclbench::reduce
