#pragma once

#include <array>
#include <functional>

#include "op/operator.h"
#include "op/reference_job.h"
#include "op/shape_random.h"

// What the schemas and references of elementwise operators share. No kernel includes this.

namespace aclbench {

/// An optional key for a further input's shape.
Key other_shape_key(std::string name);
/// Operator::resolve: drops each such key that repeats `shape`.
void drop_repeated_shapes(Value& keys);
/// Operator::output_shapes, by NumPy's rule.
std::vector<Dims> broadcast_output(const Problem& problem);
/// Reference::independent_axes.
std::vector<Dims> every_aligned_axis(const Problem& problem);
/// Turns some axes into ones, and may drop the leading ones.
Dims randomly_repeated(Dims shape, ShapeRandom& random);
/// Adds edge cases of `shape` and `shape_b` to the keys.
Value with_broadcast_shapes(Value keys, ShapeRandom& random, int64_t max_steps);
/// "add 2x3 with 3".
std::string broadcast_title(const Problem& problem);

/// The elements of up to three inputs that go into one of the output.
using InputPositions = std::array<int64_t, 3>;

struct BroadcastRow {
    int64_t first_output;
    int64_t columns;
    InputPositions firsts;
    InputPositions steps;
};

/// The calls may be concurrent.
void for_each_broadcast_row(const Problem& problem, const std::function<void(const BroadcastRow&)>& visit);

/// Calls `visit(output position, input positions)`.
template <class Visit>
void for_each_broadcast_element(const Problem& problem, Visit visit) {
    for_each_broadcast_row(problem, [&](const BroadcastRow& row) {
        for (int64_t column = 0; column < row.columns; ++column) {
            visit(row.first_output + column,
                  InputPositions{row.firsts[0] + column * row.steps[0], row.firsts[1] + column * row.steps[1],
                                 row.firsts[2] + column * row.steps[2]});
        }
    });
}

struct BoundedValue {
    double value = 0;
    double error_bound = 0;
};

BoundedValue bounded_sigmoid(double x);
BoundedValue bounded_tanh(double x);
/// x times a factor that is 0 for very negative x. Far out it is exactly 0, so the bound stops growing.
BoundedValue gated(double x, BoundedValue factor);

/// Fills the first output with a function of the first input.
void apply_to_each(const ReferenceJob& job, const std::function<BoundedValue(double)>& function);

}  // namespace aclbench
