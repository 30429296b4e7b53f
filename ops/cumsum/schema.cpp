#include "base/parallel.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/integers.h"
#include "ops/spec/keys.h"
#include "ops/spec/reference.h"
#include "ops/spec/wide_data.h"

namespace aclbench::cumsum {
namespace {

void reference(const ReferenceJob& job) {
    const ReferenceJob::Output& dst = job.outputs[0];
    const Dims& shape = job.problem.tensors[0].shape;
    const int64_t length = shape[job.problem.integer("axis")];
    const int64_t step = dense_strides(shape)[job.problem.integer("axis")];
    const bool reverse = job.problem.flag("reverse");
    const int64_t skipped = job.problem.flag("exclusive") ? 1 : 0;
    const bool is_real = is_float(job.problem.dtype());
    const IntegerInput integers(job, 0);
    std::vector<SumError> errors;
    for (int64_t terms = 1; is_real && terms <= length; ++terms) {
        errors.emplace_back(job, terms);
    }
    parallel_ranges(element_count(shape) / length, length * 8, [&](int64_t first_line, int64_t end_line) {
        for (int64_t line = first_line; line < end_line; ++line) {
            const auto position_of = [&](int64_t turn) {
                return (line / step * length + (reverse ? length - 1 - turn : turn)) * step + line % step;
            };
            Integer total = 0;
            double sum = 0;
            double magnitude = 0;
            for (int64_t turn = 0; turn < length; ++turn) {
                const int64_t position = position_of(turn);
                if (!is_real) {
                    total += turn >= skipped ? integers[position_of(turn - skipped)] : 0;
                    store_integer(dst, position, total);
                } else if (turn >= skipped) {
                    const double term = job.values[0][position_of(turn - skipped)];
                    dst.values[position] = sum += term;
                    magnitude += std::fabs(term);
                    dst.error_bounds[position] = static_cast<float>(errors[turn - skipped].of_sum(sum, magnitude));
                }
            }
        }
    });
}

DataRecipes data_recipes(const Problem& problem, DType accumulator) {
    const int64_t terms = problem.tensors[0].shape[problem.integer("axis")];
    return is_float(problem.dtype()) ? sum_recipes(narrowest_type(problem), terms, false, accumulator)
                                     : integer_sum_recipes(problem.dtype(), terms);
}

}  // namespace

Operator schema() {
    return {
        .name = "cumsum",
        .known_as = {"scan", "prefix_sum"},
        .keys = {shape_key(), axis_key(), flag_key("exclusive"), flag_key("reverse")},
        .tensors = {{"src"}, {"dst", Role::output}},
        .dtypes = joined(float_dtypes(), {DType::u32, DType::s32, DType::u64, DType::s64}),
        .converts_types = true,
        .real_layers = {"shape: [[2, 512], [1, 32000]]", "shape: [1, 64, 64], axis: [1, 2]"},
        .reference = {.compute = reference,
                      .independent_axes =
                          [](const Problem& problem) { return aligned_axes_but(problem, {problem.integer("axis")}); },
                      .is_exact = has_integer_type},
        .data_recipes = data_recipes,
        .flops = flops_per_output(1)};
}

}  // namespace aclbench::cumsum
