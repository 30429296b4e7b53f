#include "ops/spec/elementwise.h"

#include "base/parallel.h"
#include "base/status.h"
#include "ops/spec/keys.h"
#include "ops/spec/reference.h"

namespace aclbench {
namespace {

Dims with_leading_ones(Dims shape, size_t rank) {
    shape.insert(shape.begin(), std::max(rank, shape.size()) - shape.size(), 1);
    return shape;
}

Dims broadcast_pair(const Dims& a, const Dims& b) {
    Dims result = with_leading_ones(a, b.size());
    const Dims other = with_leading_ones(b, a.size());
    for (size_t axis = 0; axis < result.size(); ++axis) {
        if (result[axis] != other[axis] && result[axis] != 1 && other[axis] != 1) {
            throw Refusal(fmt::format("shapes {} and {} do not broadcast: extents {} and {} differ, and neither is 1",
                                      format_shape(a), format_shape(b), result[axis], other[axis]));
        }
        result[axis] = result[axis] == 1 ? other[axis] : result[axis];
    }
    return result;
}

/// An operand's step along each of the result's axes: 0 where it is repeated.
Dims repeating_steps(const Dims& own_shape, size_t rank) {
    const Dims shape = with_leading_ones(own_shape, rank);
    Dims steps = dense_strides(shape);
    for (size_t axis = 0; axis < rank; ++axis) {
        steps[axis] = shape[axis] == 1 ? 0 : steps[axis];
    }
    return steps;
}

}  // namespace

Key other_shape_key(std::string name) {
    return {.name = std::move(name), .kind = KeyKind::shape, .optional = true};
}

void drop_repeated_shapes(Value& keys) {
    for (const char* name : {"shape_b", "shape_condition"}) {
        if (keys.has(name) && keys.at(name) == keys.at("shape")) {
            keys.erase(name);
        }
    }
}

std::vector<Dims> broadcast_output(const Problem& problem) {
    Dims shape = problem.tensors[0].shape;
    for (const TensorDesc& input : problem.inputs()) {
        shape = broadcast_pair(shape, input.shape);
    }
    return {shape};
}

std::vector<Dims> every_aligned_axis(const Problem& problem) {
    return aligned_axes_but(problem, {});
}

Dims randomly_repeated(Dims shape, ShapeRandom& random) {
    const double share = random.pick({0.3, 0.5, 0.7, 1.0});
    for (int64_t& extent : shape) {
        extent = random.chance(share) ? 1 : extent;
    }
    while (shape.size() > 1 && shape.front() == 1 && random.chance(0.7)) {
        shape.erase(shape.begin());
    }
    return shape;
}

Value with_broadcast_shapes(Value keys, ShapeRandom& random, int64_t max_steps) {
    if (random.chance(0.1)) {
        // Columns against rows, as in an outer product.
        const Dims sides = random.shape(2, max_steps / 6);
        const int64_t columns = random.chance(0.5) ? sides[1] : std::min(sides[0], sides[1]);
        const int64_t rows = columns == std::min(sides[0], sides[1]) ? columns : sides[0];
        const bool flipped = random.chance(0.5);
        keys.set(flipped ? "shape_b" : "shape", Dims{rows, 1}).set(flipped ? "shape" : "shape_b", Dims{1, columns});
        return keys;
    }
    const Dims shape = random.full_shape(random.rank(), max_steps / 6);
    const double roll = random.unit();
    keys.set("shape", roll > 0.78 ? randomly_repeated(shape, random) : shape);
    keys.set("shape_b", roll > 0.4 && roll < 0.9 ? randomly_repeated(shape, random) : shape);
    return keys;
}

std::string broadcast_title(const Problem& problem) {
    const std::string a = problem.tensors[0].shape_text();
    const std::string b = problem.tensors[1].shape_text();
    return fmt::format("{} {}{}", problem.params.at("fn").text(), a, a == b ? "" : " with " + b);
}

void for_each_broadcast_row(const Problem& problem, const std::function<void(const BroadcastRow&)>& visit) {
    const Dims& shape = problem.output().shape;
    std::vector<Dims> steps;
    for (const TensorDesc& input : problem.inputs()) {
        steps.push_back(repeating_steps(input.shape, shape.size()));
    }
    const int64_t columns = shape.back();
    parallel_ranges(element_count(shape) / columns, columns, [&](int64_t first_row, int64_t end_row) {
        for (int64_t index = first_row; index < end_row; ++index) {
            BroadcastRow row{index * columns, columns, {}, {}};
            for (size_t input = 0; input < steps.size(); ++input) {
                row.firsts.at(input) = row_start(index, shape, steps[input]);
                row.steps.at(input) = steps[input].back();
            }
            visit(row);
        }
    });
}

BoundedValue bounded_sigmoid(double x) {
    // The constant term admits rational approximations and 0.5 + 0.5 tanh(x / 2), whose error is absolute.
    const double y = 1 / (1 + std::exp(-x));
    return {y, y * (division_error + f32_rounding + (1 - y) * exp_error(x)) + 4 * f32_rounding};
}

BoundedValue bounded_tanh(double x) {
    // OpenCL's 5 units in the last place, and near 0 the cancellation in (e^2x - 1) / (e^2x + 1).
    const double y = std::tanh(x);
    return {y, 10 * f32_rounding * std::fabs(y) + 6 * f32_rounding};
}

BoundedValue gated(double x, BoundedValue factor) {
    const double y = x * factor.value;
    const double reach = factor.value < 0x1p-180 ? std::min(std::fabs(x), 128.0) : std::fabs(x);
    return {y, reach * factor.error_bound + f32_rounding * std::fabs(y)};
}

void apply_to_each(const ReferenceJob& job, const std::function<BoundedValue(double)>& function) {
    const ReferenceJob::Output& dst = job.outputs[0];
    parallel_ranges(std::ssize(dst.values), 8, [&](int64_t begin, int64_t end) {
        for (int64_t position = begin; position < end; ++position) {
            const double x = job.values[0][position];
            const BoundedValue exact = function(x);
            dst.values[position] = exact.value;
            // At -inf, the formulas that multiply x by a factor of 0 give NaN, and kernels that select give 0.
            const bool undefined = std::isnan(exact.value) && std::isinf(x);
            dst.error_bounds[position] = undefined                     ? HUGE_VALF
                                         : exact.error_bound < FLT_MAX ? static_cast<float>(exact.error_bound)
                                                                       : 0;
        }
    });
}

}  // namespace aclbench
