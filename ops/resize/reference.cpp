#include "ops/spec/reference.h"

#include <bit>
#include <cstring>

#include "base/parallel.h"
#include "ops/resize/resize.h"
#include "ops/spec/movement.h"

namespace aclbench::resize {
namespace {

/// Where an output lies in the input.
struct Position {
    double exact;
    /// The least and the most that the usual ways to write the formula give in f32.
    double low, high;
    /// How far any f32 formula may be off.
    double error;
};

Position position_of(const Axis& axis, Coordinates coordinates, int64_t output) {
    const double steps = static_cast<double>(output) + axis.shift;
    const double term = steps * axis.numerator / axis.denominator;
    const auto input = static_cast<double>(axis.input);
    const double crop_size = coordinates == Coordinates::crop ? std::fabs(axis.roi_start) + std::fabs(axis.roi_end) : 0;
    const double size =
        std::fabs(term) + std::fabs(axis.offset) + input * (coordinates == Coordinates::symmetric ? 1 : crop_size);
    double exact = term + axis.offset;
    // The reference's own rounding must not move a position off a pixel, or off the middle between two.
    exact = std::fabs(2 * exact - std::rint(2 * exact)) <= 1e-14 * size ? std::rint(2 * exact) / 2 : exact;
    Position position{exact, exact, exact, 8 * f32_rounding * size};

    const auto narrow = [](double number) { return static_cast<float>(number); };
    const auto try_formulas = [&](float numerator, float offset) {
        const float at = narrow(steps);
        const float denominator = narrow(axis.denominator);
        const float ratio = numerator / denominator;
        const float nearest_ratio = narrow(axis.numerator / axis.denominator);
        for (const double result :
             {at * numerator / denominator + offset, at * ratio + offset, at * nearest_ratio + offset,
              std::fma(at, ratio, offset), std::fma(at, nearest_ratio, offset)}) {
            position.low = std::min(position.low, result);
            position.high = std::max(position.high, result);
        }
    };
    try_formulas(narrow(axis.numerator), narrow(axis.offset));
    if (coordinates == Coordinates::crop) {
        const float extent = (narrow(axis.roi_end) - narrow(axis.roi_start)) * narrow(input - 1);
        const float start = narrow(axis.roi_start) * narrow(input - 1);
        try_formulas(extent, axis.output > 1 ? start : start + extent / 2);
    } else if (coordinates == Coordinates::symmetric) {
        const float kept = static_cast<float>(axis.output) / (narrow(axis.scale) * narrow(input));
        try_formulas(1, narrow(input) / 2 * (1 - kept) - 0.5F);
    }
    int exponent = 0;
    if (position.low == position.high && std::frexp(axis.numerator / axis.denominator, &exponent) == 0.5) {
        position.error = 0;  // Nothing is rounded under a power of two.
    }
    return position;
}

/// An input that counts towards an output. The slack is how far the weight of an f32 kernel may be off.
struct Tap {
    int64_t input;
    double weight, slack;
};

/// One output along one axis.
struct Sample {
    /// For a crop: whether the position is outside the input, and whether it is so near the edge that f32 may disagree.
    bool is_outside = false, is_on_edge = false;
    /// Under `nearest`: the input, and the range of those that f32 may take.
    int64_t nearest = 0, first = 0, last = 0;
    std::vector<Tap> taps = {};
};

int64_t nearest_input(double at, const Axis& axis, Rounding rounding) {
    const double index = rounding == Rounding::prefer_floor  ? std::ceil(at - 0.5)
                         : rounding == Rounding::prefer_ceil ? std::floor(at + 0.5)
                         : rounding == Rounding::floor       ? std::floor(at)
                                                             : std::ceil(at);
    return static_cast<int64_t>(std::clamp(index, 0.0, static_cast<double>(axis.input - 1)));
}

double filter_at(const Geometry& geometry, double distance) {
    const double d = std::fabs(distance);
    const double a = geometry.cubic_a;
    if (geometry.mode == Mode::linear) {
        return std::max(1 - d, 0.0);
    }
    return d <= 1 ? (a + 2) * d * d * d - (a + 3) * d * d + 1 : d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

std::vector<Tap> taps_around(const Position& at, const Axis& axis, const Geometry& geometry) {
    // The cubic's terms are up to 16 times `cubic_a`, and cancel.
    const double rounding = f32_rounding * (geometry.mode == Mode::cubic ? 16 + 48 * std::fabs(geometry.cubic_a) : 4);
    std::vector<Tap> taps;
    double sum = 0;
    double sum_slack = 0;
    for (auto input = static_cast<int64_t>(std::ceil(at.exact - at.error - axis.radius));
         static_cast<double>(input) <= at.exact + at.error + axis.radius; ++input) {
        if (geometry.excludes_outside && (input < 0 || input >= axis.input)) {
            continue;
        }
        const double distance = static_cast<double>(input) - at.exact;
        const double weight = filter_at(geometry, distance * axis.sharpness);
        // The filter's slope is 1, or for a cubic less than 1.5 + |cubic_a|.
        const double slope = geometry.mode == Mode::cubic ? 1.5 + std::fabs(geometry.cubic_a) : 1;
        taps.push_back(
            {std::clamp<int64_t>(input, 0, axis.input - 1), weight, slope * at.error * axis.sharpness + rounding});
        sum += weight;
        sum_slack += taps.back().slack;
    }
    if (geometry.normalises && std::fabs(sum) <= sum_slack) {
        return {{0, 0, HUGE_VAL}};
    }
    for (Tap& tap : std::span(taps).first(geometry.normalises ? taps.size() : 0)) {
        tap.weight /= sum;
        tap.slack = (tap.slack + std::fabs(tap.weight) * sum_slack) / (std::fabs(sum) - sum_slack);
    }
    return taps;
}

std::vector<Sample> samples_of(const Axis& axis, const Geometry& geometry) {
    std::vector<Sample> samples(axis.output);
    for (int64_t output = 0; output < axis.output; ++output) {
        Sample& sample = samples[output];
        if (!axis.is_resized()) {
            sample.nearest = sample.first = sample.last = output;
            continue;
        }
        const Position at = position_of(axis, geometry.coordinates, output);
        if (geometry.coordinates == Coordinates::crop) {
            const auto end = static_cast<double>(axis.input - 1);
            sample.is_outside = at.exact < 0 || at.exact > end;
            sample.is_on_edge = (at.low < 0 || at.high > end) && at.high >= 0 && at.low <= end;
        }
        sample.nearest = nearest_input(at.exact, axis, geometry.rounding);
        sample.first = nearest_input(at.low, axis, geometry.rounding);
        sample.last = nearest_input(at.high, axis, geometry.rounding);
        if (geometry.mode != Mode::nearest) {
            sample.taps = taps_around(at, axis, geometry);
        }
    }
    return samples;
}

using Samples = std::vector<std::vector<Sample>>;

/// What all of an output's axes say together.
struct Verdict {
    /// Counted in the whole input.
    int64_t nearest = 0;
    bool is_outside = false, may_be_inside = true, may_be_outside = false, has_other_nearest = false;
};

/// Calls `visit(position, verdict)` for the outputs in order.
template <class Visit>
void for_each_output(const Geometry& geometry, const Samples& samples, const Visit& visit, size_t axis = 0,
                     int64_t position = 0, const Verdict& outer = {}) {
    position *= geometry.axes[axis].output;
    for (const Sample& sample : samples[axis]) {
        const Verdict verdict{outer.nearest * geometry.axes[axis].input + sample.nearest,
                              outer.is_outside || sample.is_outside,
                              outer.may_be_inside && (!sample.is_outside || sample.is_on_edge),
                              outer.may_be_outside || sample.is_outside || sample.is_on_edge,
                              outer.has_other_nearest || sample.first != sample.last};
        if (axis + 1 == samples.size()) {
            visit(position++, verdict);
        } else {
            for_each_output(geometry, samples, visit, axis + 1, position++, verdict);
        }
    }
}

/// The positions of all inputs that f32 may take as an output's nearest.
Dims candidates_of(const Problem& problem, const Samples& samples, int64_t position) {
    const Dims at = coordinates_of(position, problem.output().shape);
    Dims candidates{0};
    for (size_t axis = 0; axis < at.size(); ++axis) {
        const Sample& sample = samples[axis][at[axis]];
        for (const int64_t outer : std::exchange(candidates, {})) {
            for (int64_t input = sample.first; input <= sample.last; ++input) {
                candidates.push_back(outer * problem.tensors[0].shape[axis] + input);
            }
        }
    }
    return candidates;
}

void copy_nearest(const ReferenceJob& job, const Geometry& geometry, const Samples& samples) {
    const DType dtype = job.problem.dtype();
    const int64_t bytes = item_size(dtype);
    const auto fill = std::bit_cast<std::array<std::byte, 8>>(stored_fill(job.problem));
    for_each_output(geometry, samples, [&](int64_t position, const Verdict& verdict) {
        std::byte* result = &job.outputs[0].moved[position * bytes];
        std::memcpy(result, verdict.is_outside ? fill.data() : &job.stored[0][verdict.nearest * bytes], bytes);
        float& bound = job.outputs[0].error_bounds[position];
        if (verdict.may_be_inside && (verdict.has_other_nearest || verdict.may_be_outside)) {
            bound = verdict.may_be_outside ? bound_to_allow(dtype, result, fill.data()) : 0;
            for (const int64_t other : candidates_of(job.problem, samples, position)) {
                bound = std::max(bound, bound_to_allow(dtype, result, &job.stored[0][other * bytes]));
            }
        }
    });
}

struct Bounded {
    double value = 0, magnitude = 0, error = 0;
    /// The largest input, whatever its weight. A kernel that takes the axes in another order may overflow on it.
    double largest = 0;
};

/// Resizes one axis, after which come `inner` elements.
std::vector<Bounded> interpolated(const std::vector<Bounded>& from, int64_t input, const std::vector<Sample>& samples,
                                  int64_t inner) {
    const int64_t lines = std::ssize(from) / input / inner * std::ssize(samples);
    std::vector<Bounded> results(lines * inner);
    parallel_ranges(lines, inner * 4 * std::ssize(samples[0].taps), [&](int64_t first, int64_t end) {
        for (int64_t line = first; line < end; ++line) {
            for (const Tap& tap : samples[line % std::ssize(samples)].taps) {
                const Bounded* terms = &from[(line / std::ssize(samples) * input + tap.input) * inner];
                const double size = std::fabs(tap.weight);
                for (int64_t at = 0; at < inner; ++at) {
                    Bounded& result = results[line * inner + at];
                    // A weight that f32 may make 0 need not pass on an infinity or a NaN.
                    if (size > tap.slack || std::isfinite(terms[at].magnitude)) {
                        result.value += tap.weight * terms[at].value;
                        result.magnitude += size * terms[at].magnitude;
                    }
                    result.largest = std::max(result.largest, terms[at].largest);
                    result.error += (size + tap.slack) * terms[at].error + tap.slack * terms[at].magnitude;
                }
            }
        }
    });
    return results;
}

void interpolate(const ReferenceJob& job, const Geometry& geometry, const Samples& samples) {
    std::vector<Bounded> values(job.values[0].size());
    std::ranges::transform(job.values[0], values.begin(), [](double value) {
        return Bounded{value, std::fabs(value), 0, std::fabs(value)};
    });
    Dims shape = job.problem.tensors[0].shape;
    double terms = 1;
    // Axes that shrink go first, so that nothing in between is larger than the input or the output.
    for (const bool shrinking : {true, false}) {
        for (size_t index = 0; index < shape.size(); ++index) {
            if (const Axis& axis = geometry.axes[index]; axis.is_resized() && (axis.output < axis.input) == shrinking) {
                values = interpolated(values, axis.input, samples[index], dense_strides(shape)[index]);
                shape[index] = axis.output;
                terms *= static_cast<double>(axis.taps());
            }
        }
    }
    const TensorDesc& dst = job.problem.output();
    // A kernel may sum the taps of all axes at once, and divide by the sum of their weights.
    const double sum_error =
        (terms + 4) * f32_rounding + (geometry.normalises ? terms * f32_rounding + division_error : 0);
    const double fill = job.problem.params.at("extrapolation").real();
    // An integer may be either neighbour of the exact value, which leaves less than half a step for f32's error.
    const double widest = is_float(dst.dtype) ? FLT_MAX : 0.49 * dst.quant.scale();
    for_each_output(geometry, samples, [&](int64_t position, const Verdict& verdict) {
        const Bounded& inside = values[position];
        const double result = verdict.is_outside ? fill : inside.value;
        double bound = verdict.may_be_outside ? f32_rounding * std::fabs(fill) : 0;
        // A NaN among the inputs is certain. What infinities give depends on the order of the arithmetic.
        if (verdict.may_be_inside && (verdict.may_be_outside || !std::isnan(inside.magnitude))) {
            bound += inside.error + sum_error * inside.magnitude + (inside.magnitude > 0 ? terms * 0x1p-149 : 0);
            bound += verdict.may_be_outside ? std::fabs(inside.value - fill) : 0;
            bound = inside.magnitude < FLT_MAX / 2 && inside.largest < FLT_MAX / 16 ? bound : HUGE_VAL;
        }
        job.outputs[0].values[position] = result;
        job.outputs[0].error_bounds[position] = bound < widest ? static_cast<float>(bound) : HUGE_VALF;
    });
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Geometry geometry = Geometry::of(job.problem);
    Samples samples;
    for (const Axis& axis : geometry.axes) {
        samples.push_back(samples_of(axis, geometry));
    }
    (geometry.mode == Mode::nearest ? copy_nearest : interpolate)(job, geometry, samples);
}

}  // namespace aclbench::resize
