#include "check/device_errors.h"

#include <algorithm>
#include <cmath>

#include "check/exact_values.h"

namespace aclbench {
namespace {

/// The comparison doubles each bound for every bit that a narrow accumulator lacks. An absolute error must not grow
/// like that, so it is first multiplied by this factor.
double bound_per_absolute_error(DType accumulator) {
    return std::ldexp(1.0, precision_bits(accumulator) - 24);
}

/// The accumulator whose flushing and rounding the bounds must allow for.
DType weakest_accumulator(const Precision& precision) {
    return precision.serves_f16_sums ? DType::f16 : precision.accumulator;
}

}  // namespace

DeviceArithmetic::Floats treatment_of(DType dtype, const DeviceArithmetic& device) {
    if (dtype == DType::bf16) {
        return {.flushes_subnormals = device.f32.flushes_subnormals, .lacks_infinities = device.f32.lacks_infinities};
    }
    return dtype == DType::f16 ? device.f16 : dtype == DType::f32 ? device.f32 : DeviceArithmetic::Floats();
}

bool sums_round_to_zero(const Precision& precision) {
    return treatment_of(weakest_accumulator(precision), precision.device).rounds_to_zero;
}

std::vector<std::byte> with_subnormals_flushed(const TensorDesc& input, std::span<const std::byte> items,
                                               const DeviceArithmetic& device) {
    std::vector<std::byte> flushed;
    if (!treatment_of(input.dtype, device).flushes_subnormals) {
        return flushed;
    }
    const double normal = smallest_normal(input.dtype);
    for (size_t at = 0; at < items.size(); at += input.item_bytes()) {
        double value = 0;
        decode(input.dtype, &items[at], 1, &value);
        if (value != 0 && std::fabs(value) < normal) {
            if (flushed.empty()) {
                flushed.assign(items.begin(), items.end());
            }
            value = std::copysign(0.0, value);
            encode(input.dtype, &value, 1, &flushed[at]);
        }
    }
    return flushed;
}

void allow_flushed_inputs(const ReferenceJob& job, const ReferenceJob& flushed, const Precision& precision) {
    const double scale = bound_per_absolute_error(precision.accumulator);
    for (size_t index = 0; index < job.outputs.size(); ++index) {
        const TensorDesc& output = job.problem.output(index);
        const ReferenceJob::Output& own = job.outputs[index];
        const ReferenceJob::Output& other = flushed.outputs[index];
        for (size_t at = 0; at < own.error_bounds.size(); ++at) {
            double distance = 0;
            if (own.values.empty()) {
                const size_t byte = at * output.item_bytes();
                distance = distance_between(output.dtype, &own.moved[byte], &other.moved[byte]);
            } else if (own.values[at] != other.values[at] &&
                       !(std::isnan(own.values[at]) && std::isnan(other.values[at]))) {
                distance = std::fabs(own.values[at] - other.values[at]);
                // The bounds of an integer output can only say that any result will do.
                distance = !is_float(output.dtype) ? (distance < output.quant.scale() / 256 ? 0 : HUGE_VAL)
                           : std::isnan(distance)  ? HUGE_VAL
                                                   : scale * distance;
            }
            if (distance > 0) {
                // Rounding to a float must not leave the bound just short of the other answer.
                const float beyond = std::nextafter(static_cast<float>(distance + other.error_bounds[at]), HUGE_VALF);
                own.error_bounds[at] = std::max(own.error_bounds[at], beyond);
            }
        }
    }
}

void allow_device_errors(const Operator& op, const ReferenceJob& job, const Precision& precision) {
    // The embedded profile allows 3 units for 2.5 in a division, and 4 for 3 in exp, log and sqrt.
    const double factor = precision.device.is_embedded && !op.is_product ? 4.0 / 3 : 1;
    // A step towards zero errs twice as much as one to the nearest number.
    const double rounding = sums_round_to_zero(precision) ? 2 : 1;
    double flushed = 0;
    if (const DType sums = weakest_accumulator(precision);
        treatment_of(sums, precision.device).flushes_subnormals && is_narrow(sums)) {
        // A product may flush each term and each partial sum. Any other operator may flush one intermediate value.
        const double terms = std::min(op.flops(job.problem) / 2 / static_cast<double>(job.problem.output().count()),
                                      static_cast<double>(job.nonzero_terms));
        flushed = (op.is_product ? 2 * terms : 1) * smallest_normal(sums) * bound_per_absolute_error(sums);
    }
    for (size_t index = 0; index < job.outputs.size(); ++index) {
        const ReferenceJob::Output& output = job.outputs[index];
        // The comparison of an exact output, such as a cast's, allows no flushing by itself.
        const TensorDesc& tensor = job.problem.output(index);
        const std::vector<std::byte> zeroed = with_subnormals_flushed(tensor, output.moved, precision.device);
        for (size_t byte = 0; byte < zeroed.size(); byte += tensor.item_bytes()) {
            float& bound = output.error_bounds[byte / tensor.item_bytes()];
            bound =
                std::max(bound, static_cast<float>(distance_between(tensor.dtype, &zeroed[byte], &output.moved[byte])));
        }
        for (size_t at = 0; at < output.values.size() && (factor * rounding > 1 || flushed > 0); ++at) {
            // A bound of 0 means a single operation. The comparison already allows its result to be flushed.
            float& bound = output.error_bounds[at];
            bound = bound > 0 ? static_cast<float>(factor * rounding * bound + flushed) : bound;
        }
    }
}

}  // namespace aclbench
