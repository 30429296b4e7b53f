#include "check/input_rounding.h"

#include <algorithm>
#include <cmath>

namespace aclbench {
namespace {

/// The most that rounding can change each element.
std::vector<double> rounding_errors(DType rounding, const TensorDesc& operand, std::span<const double> values) {
    std::vector<double> errors(values.size());
    if (!is_rounded_by(rounding, operand)) {
        return errors;
    }
    // The step of q8_0 is the largest magnitude / 127, stored as an f16, and rounding errs by half a step. Taking the
    // whole tensor's largest magnitude allows for blocks of any size.
    const DType carrier = is_block_type(rounding) ? DType::f16 : rounding;
    const double relative = rounding_error(carrier);
    double absolute = smallest_normal(carrier) * relative;
    if (is_block_type(rounding)) {
        double largest = 0;
        for (const double value : values) {
            largest = std::max(largest, std::fabs(value));
        }
        absolute = 127 * absolute + largest / 254;
    }
    std::ranges::transform(values, errors.begin(),
                           [&](double value) { return value == 0 ? 0 : absolute + relative * std::fabs(value); });
    return errors;
}

/// The product's sums for other values of its two operands, with zeros for its other inputs.
std::vector<double> sums_of(const Operator& op, const ReferenceJob& job, std::vector<std::vector<double>> operands) {
    while (operands.size() < job.values.size()) {
        operands.emplace_back(job.values[operands.size()].size());
    }
    std::vector<double> sums(job.outputs[0].error_bounds.size());
    std::vector<float> unused(sums.size());
    op.reference.compute({.problem = job.problem,
                          .values = {operands.begin(), operands.end()},
                          .outputs = {{{}, sums, unused}},
                          .sums_only = true,
                          .one_signed = true});
    return sums;
}

}  // namespace

bool is_rounded_by(DType rounding, const TensorDesc& operand) {
    return rounding != DType::f32 && is_float(operand.dtype) &&
           precision_bits(operand.dtype) > precision_bits(rounding);
}

void allow_input_rounding(const Operator& op, const ReferenceJob& job, const Precision& precision) {
    const Problem& problem = job.problem;
    const auto is_rounded = [&](size_t operand) {
        return is_rounded_by(precision.input_rounding, problem.tensors[operand]);
    };
    if (!is_rounded(0) && !is_rounded(1)) {
        return;
    }
    const std::array errors{rounding_errors(precision.input_rounding, problem.tensors[0], job.values[0]),
                            rounding_errors(precision.input_rounding, problem.tensors[1], job.values[1])};
    // The errors of the terms add up to at most sqrt(terms) times the root of their squares. Random ones stay below
    // four times that root, which is seven deviations.
    const std::span<float> bounds = job.outputs[0].error_bounds;
    const double worst = std::sqrt(op.flops(problem) / 2 / static_cast<double>(bounds.size()));
    // The comparison scales each bound by the bits that a narrow accumulator lacks, and this part needs none of that.
    const double scale = std::ldexp(1.0, precision_bits(precision.accumulator) - 24);
    const double factor = scale * (job.random_inputs ? std::min(worst, 4.0) : worst);

    for (size_t operand = 0; operand < errors.size(); ++operand) {
        if (!is_rounded(operand)) {
            continue;
        }
        // The same product, of squared errors and squared magnitudes, gives the sums of the terms' squared errors.
        std::vector<std::vector<double>> squares;
        for (size_t input = 0; input < errors.size(); ++input) {
            std::vector<double>& own = squares.emplace_back(job.values[input].size());
            for (size_t at = 0; at < own.size(); ++at) {
                const double size = errors[input][at] + (input == operand ? 0 : std::fabs(job.values[input][at]));
                own[at] = size * size;
            }
        }
        const std::vector<double> sums = sums_of(op, job, std::move(squares));
        for (size_t at = 0; at < bounds.size(); ++at) {
            bounds[at] += std::isnan(sums[at]) ? HUGE_VALF : static_cast<float>(factor * std::sqrt(sums[at]));
        }
    }
    if (precision.input_rounding == DType::tf32) {
        // Truncation shrinks every term, and that part of the errors does not cancel: it shrinks the whole sum.
        const std::vector<double> sums = sums_of(
            op, job, {{job.values[0].begin(), job.values[0].end()}, {job.values[1].begin(), job.values[1].end()}});
        const double shrinkage = scale * 2 * rounding_error(DType::tf32);
        for (size_t at = 0; at < bounds.size(); ++at) {
            bounds[at] += std::isnan(sums[at]) ? HUGE_VALF : static_cast<float>(shrinkage * std::fabs(sums[at]));
        }
    }
}

}  // namespace aclbench
