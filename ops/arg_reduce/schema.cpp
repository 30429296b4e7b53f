#include "base/parallel.h"
#include "base/status.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/integers.h"
#include "ops/spec/keys.h"

namespace aclbench::arg_reduce {
namespace {

template <class Input>
void find_extremes(const ReferenceJob& job, const Input& src) {
    const Dims& shape = job.problem.tensors[0].shape;
    const int64_t length = shape[job.problem.integer("axis")];
    const int64_t step = dense_strides(shape)[job.problem.integer("axis")];
    const bool largest = job.problem.params.at("fn").is_word("max");
    const bool last = job.problem.flag("select_last_index");
    // As in NumPy and PyTorch, a NaN beats any number.
    const auto beats = [&](auto a, auto b) {
        return (largest ? a > b : a < b) || (std::isnan(static_cast<double>(a)) && !std::isnan(static_cast<double>(b)));
    };
    parallel_ranges(element_count(shape) / length, length * 4, [&](int64_t first_line, int64_t end_line) {
        for (int64_t line = first_line; line < end_line; ++line) {
            const auto element = [&](int64_t index) {
                return src[(line / step * length + index) * step + line % step];
            };
            int64_t best = 0;
            for (int64_t index = 1; index < length; ++index) {
                const bool wins = last ? !beats(element(best), element(index)) : beats(element(index), element(best));
                best = wins ? index : best;
            }
            store_integer(job.outputs[0], line, best);
        }
    });
}

void reference(const ReferenceJob& job) {
    if (is_float(job.problem.dtype())) {
        find_extremes(job, job.values[0]);
    } else {
        find_extremes(job, IntegerInput(job, 0));
    }
}

std::vector<Dims> output_shapes(const Problem& problem) {
    Dims shape = problem.tensors[0].shape;
    const int64_t axis = problem.integer("axis");
    require(shape[axis] > 0, "axis {} is empty, so it has no {}imum", axis, problem.params.at("fn").text());
    shape[axis] = 1;
    if (!problem.flag("keepdims") && shape.size() > 1) {
        shape.erase(shape.begin() + axis);
    }
    return {shape};
}

std::vector<Dims> other_axes(const Problem& problem) {
    std::vector<Dims> cuts;
    for (int64_t axis = 0; axis < problem.tensors[0].rank(); ++axis) {
        if (axis != problem.integer("axis")) {
            cuts.push_back({axis, problem.flag("keepdims") ? axis : std::ssize(cuts)});
        }
    }
    return cuts;
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    const bool smallest = problem.params.at("fn").is_word("min");
    DataRecipes recipes = is_float(problem.dtype())
                              ? extremum_recipes(problem.dtype(), smallest, static_cast<int>(problem.integer("axis")))
                              : integer_order_recipes(problem.dtype(), smallest);
    recipes.usual.insert(recipes.usual.begin() + 1, {"tied", {{Distribution::Kind::integers, 0, 2}}});
    return recipes;
}

}  // namespace

Operator schema() {
    return {.name = "arg_reduce",
            .known_as = {"argmax", "argmin"},
            .keys = {function_key({"max", "min"}),
                     shape_key(),
                     axis_key(),
                     {.name = "keepdims", .kind = KeyKind::boolean, .fallback = true, .known_as = {"keepdim"}},
                     flag_key("select_last_index")},
            .tensors = {{"src"}, {.name = "dst", .role = Role::output, .is_index = true}},
            .dtypes = joined(float_dtypes(), integer_dtypes()),
            .mixing = Mixing::none,
            .real_layers = {"fn: max, shape: [[1, 50257], [32, 1000]]", "fn: max, shape: [1, 21, 128, 128], axis: 1"},
            .reference = {.compute = reference, .independent_axes = other_axes, .is_exact = has_integer_type},
            .output_shapes = output_shapes,
            .data_recipes = data_recipes,
            .flops = [](const Problem& problem) { return static_cast<double>(problem.tensors[0].count()); }};
}

}  // namespace aclbench::arg_reduce
