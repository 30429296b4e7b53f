#include "ops/spec/reference.h"

#include <array>
#include <utility>
#include "ops/reduce/reduce.h"
#include "ops/spec/integers.h"

namespace aclbench::reduce {
namespace {

/// Calls `visit(output position, value)` for each of the input's elements, in order.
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

void reduce_integers(const ReferenceJob& job, Function function) {
    const ReferenceJob::Output& dst = job.outputs[0];
    const DType dtype = job.problem.dtype();
    const int64_t bits = dtype == DType::boolean ? 1 : 8 * item_size(dtype);
    const Integer lowest = lowest_value(dtype) < 0 ? -(Integer{1} << (bits - 1)) : 0;
    const Integer highest = lowest + (Integer{1} << bits) - 1;
    const std::array<Integer, 5> of_nothing{0, 0, lowest, highest, 1};
    std::vector<Integer> totals(dst.error_bounds.size(), of_nothing.at(static_cast<size_t>(function)));
    const IntegerInput src(job, 0);
    int64_t position = 0;
    visit_terms(job, [&](int64_t at, double /*rounded*/) {
        const Integer term = src[position++];
        totals[at] = function == Function::max    ? std::max(totals[at], term)
                     : function == Function::min  ? std::min(totals[at], term)
                     : function == Function::prod ? wrapped_product(totals[at], term)
                                                  : totals[at] + term;
    });
    for (int64_t at = 0; at < std::ssize(totals); ++at) {
        store_integer(dst, at, function == Function::mean ? totals[at] / (position / std::ssize(totals)) : totals[at]);
    }
}

void multiply_floats(const ReferenceJob& job) {
    const ReferenceJob::Output& dst = job.outputs[0];
    // The largest and the smallest magnitude that a partial product can have, in any order.
    std::vector<double> largest(dst.values.size(), 1);
    std::vector<double> smallest(dst.values.size(), 1);
    std::ranges::fill(dst.values, 1);
    visit_terms(job, [&](int64_t at, double value) {
        dst.values[at] *= value;
        if (value != 0 && std::isfinite(value)) {
            (std::fabs(value) > 1 ? largest : smallest)[at] *= std::fabs(value);
        }
    });
    const int64_t terms = job.problem.tensors[0].count() / std::ssize(dst.values);
    const double relative_error = std::expm1(static_cast<double>(terms) * f32_rounding);
    for (size_t at = 0; at < dst.values.size(); ++at) {
        const double size = std::isfinite(dst.values[at]) ? std::fabs(dst.values[at]) : 0;
        const bool stays_normal = largest[at] < FLT_MAX / 2 && smallest[at] > 2 * FLT_MIN;
        dst.error_bounds[at] = stays_normal ? static_cast<float>(relative_error * size) : HUGE_VALF;
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Function function = function_of(job.problem);
    if (is_integer(job.problem.dtype())) {
        return reduce_integers(job, function);
    }
    if (function == Function::prod) {
        return multiply_floats(job);
    }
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
