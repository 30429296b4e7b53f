#include "ops/spec/reference.h"

#include "base/parallel.h"
#include "ops/binary/binary.h"

namespace aclbench::binary {
namespace {

/// An operand's step along each of the result's axes: 0 where it is repeated.
Dims repeating_steps(Dims shape, size_t rank) {
    shape.insert(shape.begin(), rank - shape.size(), 1);
    Dims steps = dense_strides(shape);
    for (size_t axis = 0; axis < rank; ++axis) {
        steps[axis] = shape[axis] == 1 ? 0 : steps[axis];
    }
    return steps;
}

double exact_result(Function function, double a, double b) {
    switch (function) {
        case Function::add:
            return a + b;
        case Function::sub:
            return a - b;
        case Function::mul:
            return a * b;
        case Function::div:
            return a / b;
        case Function::min:
            return smaller_of(a, b);
        default:
            return larger_of(a, b);
    }
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Function function = function_of(job.problem);
    const Dims& shape = job.problem.output().shape;
    const Dims a_steps = repeating_steps(job.problem.tensors[0].shape, shape.size());
    const Dims b_steps = repeating_steps(job.problem.tensors[1].shape, shape.size());
    const int64_t columns = shape.back();
    // All but division are correctly rounded everywhere.
    const double relative_error = function == Function::div ? division_error : 0;
    parallel_ranges(element_count(shape) / columns, columns, [&](int64_t first_row, int64_t end_row) {
        for (int64_t row = first_row; row < end_row; ++row) {
            const double* a = &job.values[0][row_start(row, shape, a_steps)];
            const double* b = &job.values[1][row_start(row, shape, b_steps)];
            for (int64_t column = 0; column < columns; ++column) {
                const double value = exact_result(function, a[column * a_steps.back()], b[column * b_steps.back()]);
                job.outputs[0].values[row * columns + column] = value;
                job.outputs[0].error_bounds[row * columns + column] =
                    std::isfinite(value) ? relative_error * std::fabs(value) : 0;
            }
        }
    });
}

}  // namespace aclbench::binary
