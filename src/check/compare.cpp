#include "check/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <mutex>
#include <span>

#include <utility>
#include "base/arithmetic.h"
#include "base/parallel.h"
#include "base/vectors.h"
#include "check/device_errors.h"
#include "check/exact_values.h"

namespace aclbench {
namespace {

/// Of the finite values above zero, or zero if there is none.
double mean_of_positive(std::span<const float> values) {
    double sum = 0;
    int64_t count = 0;
    for (const float value : values) {
        const bool counts = value > 0 && value < HUGE_VALF;
        sum += counts ? value : 0;
        count += counts ? 1 : 0;
    }
    return sum / static_cast<double>(std::max<int64_t>(count, 1));
}

/// Whether the device may round the output towards zero. `vstore_half` rounds as f32 arithmetic does.
bool rounds_to_zero(const Answer& answer) {
    const DeviceArithmetic& device = answer.allowance.liberties.device;
    return treatment_of(answer.output.dtype, device).rounds_to_zero ||
           (answer.output.dtype == DType::f16 && device.f32.rounds_to_zero);
}

/// The error allowed at each element of one answer.
class Bound {
public:
    explicit Bound(const Answer& answer)
        : error_bounds_(answer.error_bounds),
          tolerance_(answer.allowance.tolerance),
          is_float_(is_float(answer.output.dtype)),
          step_(is_float_ ? std::ldexp(1.0, 1 - precision_bits(answer.output.dtype)) : 0),
          flushed_below_(is_f8(answer.output.dtype) ? 0 : smallest_normal(answer.output.dtype)),
          least_spacing_(is_float_ ? smallest_normal(answer.output.dtype) * step_ : 1),
          factor_(answer.allowance.liberties.error_factor),
          last_rounding_(rounds_to_zero(answer) ? 1 : 0.5) {
        const DType accumulator = answer.allowance.liberties.accumulator;
        const int lost_bits = is_float(accumulator) ? std::max(0, 24 - precision_bits(accumulator)) : 0;
        const int exact_bits = answer.set.traits.exact_bits;
        const bool exact = exact_bits > 0 && exact_bits <= 24 - lost_bits && factor_ <= 1;
        error_scale_ = exact ? 0 : std::ldexp(1.0, lost_bits);
        // Among the subnormals a type rounds to a fixed step, which no relative bound covers.
        underflow_ =
            lost_bits > 0 ? std::ldexp(smallest_normal(accumulator), 1 - precision_bits(accumulator)) : 0x1p-149;
        if (factor_ > 1) {
            // An algorithm such as Winograd mixes neighbours, so an element with few or small terms gets their error.
            least_error_bound_ =
                mean_of_positive({answer.typical_error_bounds, static_cast<size_t>(answer.output.count())});
        }
    }

    /// Whether correct kernels can give anything here, as where the order of a sum decides if it overflows.
    bool is_open(int64_t position) const { return error_bounds_[position] == HUGE_VALF; }

    /// The distance between neighbouring stored values around `value`.
    double spacing(double value) const {
        const uint64_t exponent = std::bit_cast<uint64_t>(value) & 0x7ff0000000000000;
        return std::max(std::bit_cast<double>(exponent) * step_, least_spacing_);
    }

    double at(int64_t position, double expected) const {
        if (is_open(position)) {
            return HUGE_VAL;
        }
        if (tolerance_) {
            const double tolerated = tolerance_->absolute + tolerance_->relative * std::fabs(expected);
            return is_float_ ? std::max(tolerated, spacing(expected) * last_rounding_) : tolerated + 0.5;
        }
        return is_float_ ? derived(position, expected) : quantized();
    }

    /// Devices may flush a subnormal result to zero, but none does that to an f8, whose subnormals are ordinary sizes.
    bool is_flushed(double actual, double expected, double allowed) const {
        return actual == 0 && std::fabs(expected) < flushed_below_ + allowed && is_float_;
    }

    /// Whether these elements are all right, and none has a larger error of any kind than `worst`. Nearly every run of
    /// elements is, and this loop has no branch.
    bool are_unremarkable(int64_t first, int64_t count, const double* actual, const double* expected,
                          const Accuracy& worst) const {
        const Bound bound = *this;
        const Accuracy limit{worst.max_abs, worst.max_rel, worst.max_ulp, std::min(worst.bound_used, 1.0)};
        const auto count_remarkable = [&](auto allowed_at) {
            int64_t remarkable = 0;
            for (int64_t index = 0; index < count; ++index) {
                const double value = expected[index];
                const double error = std::fabs(actual[index] - value);
                const double relative =
                    std::min(limit.max_rel * std::fabs(value), limit.max_ulp * bound.spacing(value));
                const double most = std::min({limit.bound_used * allowed_at(first + index, value), limit.max_abs,
                                              value == 0 ? HUGE_VAL : relative});
                remarkable += ((error <= most) | (actual[index] == value)) ? 0 : 1;
            }
            return remarkable;
        };
        if (tolerance_) {
            return false;
        }
        return (is_float_ ? count_remarkable([&](int64_t at, double value) { return bound.derived(at, value); })
                          : count_remarkable([&](int64_t, double) { return bound.quantized(); })) == 0;
    }

private:
    /// Either neighbour of the exact value, and no further.
    double quantized() const { return factor_ * (1 - 1e-12); }

    double derived(int64_t position, double expected) const {
        // What is no larger than a power of two is rounded with the finer spacing below it.
        constexpr double just_below = 1 - 0x1p-52;
        const double error_bound = error_scale_ * std::max<double>(error_bounds_[position], least_error_bound_);
        const double underflow = expected != 0 ? underflow_ : 0;
        return factor_ *
               (error_bound + underflow + spacing(just_below * (std::fabs(expected) + error_bound)) * last_rounding_);
    }

    const float* error_bounds_;
    std::optional<Tolerance> tolerance_;
    bool is_float_;
    double step_;
    double flushed_below_;
    double least_spacing_;
    double factor_;
    /// The error of rounding to the output's type, in units in the last place.
    double last_rounding_;
    double error_scale_ = 1;
    double least_error_bound_ = 0;
    double underflow_ = 0;
};

/// Where a result passes the range of an f8 type, some conversions saturate. Others give an infinity, or a NaN if the
/// type has none.
bool is_f8_overflow(double actual, double expected, double allowed, DType dtype) {
    const double limit = highest_value(dtype);
    return is_f8(dtype) && (std::isinf(expected) || std::fabs(expected) + allowed > limit) &&
           (actual == std::copysign(limit, expected) || (std::isnan(actual) && dtype == DType::f8e4m3));
}

bool agree_beyond_finite(double actual, double expected, double allowed, const Answer& answer) {
    const DType dtype = answer.output.dtype;
    // Wide data promises results within f32's range. Where a mask of -inf breaks that promise, libraries differ by
    // design: a maximum may start from the lowest finite number, and a softmax may define 0 / 0.
    if (answer.set.values == Values::wide &&
        (std::isnan(expected) || (std::isinf(expected) && actual == std::copysign(highest_value(dtype), expected)))) {
        return true;
    }
    if (std::isnan(expected) || std::isnan(actual)) {
        return std::isnan(expected) && std::isnan(actual);
    }
    // Where huge terms cancel, the bound can reach past the type's range on both sides.
    return std::isinf(actual) && (actual > 0 ? expected : -expected) + allowed > highest_value(dtype);
}

void tally_rounding(double actual, double expected, double zero_point, RoundingTally& tally) {
    // Near a whole number truncation is harmless. Within a quarter step of a tie, rounding twice, as a Q31 multiplier
    // followed by a shift does, may go either way, and under a multiplier that is a power of two always the same way.
    const double from_tie = std::fabs(expected - std::floor(expected) - 0.5);
    if (from_tie > 0.26 && from_tie < 0.48) {
        const double off_nearest = actual - std::rint(expected);
        ++tally.count;
        tally.error += off_nearest;
        tally.outward_error += expected > zero_point ? off_nearest : -off_nearest;
    }
}

constexpr int64_t run_length = 128;

/// `begin` is a multiple of `run_length`.
ACLBENCH_WIDEST_VECTORS
Comparison compare_values(const Answer& answer, const Bound& bound, const std::byte* stored, int64_t begin,
                          int64_t end) {
    const DType dtype = answer.output.dtype;
    const bool tallied = is_quantized(dtype) && !answer.allowance.tolerance;
    // Rounding towards zero takes an overflow to the largest finite number.
    const bool saturates = rounds_to_zero(answer);
    const double* expected_at = answer.exact();
    Comparison result;
    Accuracy worst;
    // A bias shows among a few thousand roundings, so a large output gives only some of its runs.
    const int64_t tallied_runs = answer.output.count() / (64 * run_length) | 1;
    std::array<double, run_length> chunk;
    for (int64_t start = begin; start < end; start += std::ssize(chunk)) {
        const int64_t size = std::min<int64_t>(std::ssize(chunk), end - start);
        decode(dtype, stored + start * item_size(dtype), size, chunk.data());
        const bool tallies = tallied && start / run_length % tallied_runs == 0;
        if (!tallies && bound.are_unremarkable(start, size, chunk.data(), expected_at + start, worst)) {
            continue;
        }
        for (int64_t position = start; position < start + size; ++position) {
            const double actual = chunk[position - start];
            const double expected = expected_at[position];
            if (actual == expected) {
                continue;
            }
            const double error = std::fabs(actual - expected);
            const double allowed = bound.at(position, expected);
            if (bound.is_open(position) || is_f8_overflow(actual, expected, allowed, dtype)) {
                continue;
            }
            if (saturates && std::isfinite(expected) && std::fabs(expected) > std::fabs(actual) &&
                actual == std::copysign(highest_value(dtype), expected)) {
                continue;
            }
            if (!std::isfinite(error)) {
                if (!agree_beyond_finite(actual, expected, allowed, answer)) {
                    result.wrong.push_back(position);
                }
                continue;
            }
            if (error > allowed) {
                if (bound.is_flushed(actual, expected, allowed)) {
                    continue;
                }
                result.wrong.push_back(position);
            }
            // Multiplying first leaves the divisions to the few elements that set a record.
            const auto raise = [error](double& record, double unit) {
                if (error > record * unit && unit > 0) {
                    record = error / unit;
                }
            };
            raise(worst.max_abs, 1);
            raise(worst.max_rel, std::fabs(expected));
            raise(worst.max_ulp, expected == 0 ? 0 : bound.spacing(expected));
            raise(worst.bound_used, allowed);
            if (tallies) {
                tally_rounding(actual, expected, answer.output.quant.zero_point, result.rounding);
            }
        }
    }
    result.accuracy = worst;
    return result;
}

Comparison compare_bits(const Answer& answer, const std::byte* actual, int64_t begin, int64_t end) {
    const int64_t bytes = answer.output.item_bytes();
    const std::byte* expected = answer.values;
    Comparison result;
    if (std::memcmp(actual + begin * bytes, expected + begin * bytes, (end - begin) * bytes) != 0) {
        for (int64_t position = begin; position < end; ++position) {
            if (std::memcmp(actual + position * bytes, expected + position * bytes, bytes) != 0) {
                result.wrong.push_back(position);
            }
        }
    }
    return result;
}

/// `first` and `end` count lines along the indexed axis.
Comparison compare_indices(const Answer& answer, const std::byte* actual, int64_t first, int64_t end) {
    const TensorDesc* tensor = answer.indexed.tensor;
    const std::byte* elements = answer.indexed.elements;
    const auto axis = answer.indexed.axis;
    const int64_t length = tensor->shape[axis];
    const int64_t step = dense_strides(tensor->shape)[axis];
    const int64_t chosen = answer.output.count() / (tensor->count() / length);
    const auto counts_as_zero = [&](const std::byte* item) {
        double value = 0;
        decode(tensor->dtype, item, 1, &value);
        return treatment_of(tensor->dtype, answer.allowance.liberties.device).flushes_subnormals &&
               std::fabs(value) < smallest_normal(tensor->dtype);
    };
    Comparison result;
    Dims last_line_with(length, -1);
    for (int64_t line = first; line < end; ++line) {
        const auto item_at = [&](double index) {
            const int64_t position = (line / step * length + static_cast<int64_t>(index)) * step + line % step;
            return elements + position * tensor->item_bytes();
        };
        for (int64_t rank = 0; rank < chosen; ++rank) {
            const int64_t position = (line / step * chosen + rank) * step + line % step;
            double index = 0;
            decode(answer.output.dtype, actual + position * answer.output.item_bytes(), 1, &index);
            bool is_right = index >= 0 && index < static_cast<double>(length) &&
                            std::exchange(last_line_with[static_cast<int64_t>(index)], line) != line;
            if (is_right && index != answer.exact()[position]) {
                const std::byte* expected = item_at(answer.exact()[position]);
                is_right = distance_between(tensor->dtype, item_at(index), expected) == 0 ||
                           (counts_as_zero(item_at(index)) && counts_as_zero(expected));
            }
            if (!is_right) {
                result.wrong.push_back(position);
            }
        }
    }
    std::ranges::sort(result.wrong);
    return result;
}

std::string format_stored(const Answer& answer, const std::byte* elements, int64_t position) {
    const int64_t bytes = answer.output.item_bytes();
    if (answer.kind == Expectation::bits) {
        uint64_t bits = 0;
        std::memcpy(&bits, elements + position * bytes, bytes);
        return fmt::format("0x{:0{}x}", bits, 2 * bytes);
    }
    return format_number(answer.output.dtype, elements + position * bytes);
}

std::string format_expected(const Answer& answer, int64_t position) {
    if (answer.is_stored()) {
        return format_stored(answer, answer.values, position);
    }
    const double exact = answer.exact()[position];
    const std::string number = is_float(answer.output.dtype) || std::fabs(exact) < 1e9 ? fmt::format("{:.9g}", exact)
                                                                                       : fmt::format("{:.0f}", exact);
    return answer.kind == Expectation::indices ? "an index not yet given whose value equals that at " + number : number;
}

/// Judged by every `step`-th element.
Strength strength_of_every(int64_t step, const Answer& answer) {
    const Bound bound(answer);
    const TensorDesc& output = answer.output;
    // Below this, rounding or flushing alone can turn a result into zero.
    const double resolution = is_float(output.dtype)       ? 2 * smallest_normal(output.dtype)
                              : is_quantized(output.dtype) ? 2
                                                           : 0;
    int64_t nonzero = 0;
    int64_t resolved = 0;
    int64_t caught = 0;
    for (int64_t position = 0; position < output.count(); position += step) {
        const double expected = answer.exact()[position];
        const double size = std::fabs(expected - output.quant.zero_point);
        nonzero += size != 0 ? 1 : 0;
        if (size > resolution || std::isnan(size)) {
            ++resolved;
            caught += !bound.is_open(position) && (!std::isfinite(size) || size / 2 > bound.at(position, expected) ||
                                                   (resolution == 0 && !answer.allowance.tolerance));
        }
    }
    if (resolved > 0) {
        return 8 * caught >= resolved ? Strength::real : Strength::empty;
    }
    // A few results that the output's type cannot tell from zero are chance. Many mean that its scale is too coarse.
    constexpr int64_t beyond_chance = 64;
    return nonzero >= beyond_chance ? Strength::empty : Strength::zeros_are_right;
}

}  // namespace

void RoundingTally::add(const RoundingTally& other) {
    count += other.count;
    error += other.error;
    outward_error += other.outward_error;
}

std::optional<std::string> RoundingTally::bias() const {
    // Truncation misses the nearest integer half of the time, always on one side.
    if (count < 24) {
        return std::nullopt;
    }
    const auto samples = static_cast<double>(count);
    const double chance = 2.5 / std::sqrt(samples);
    if (std::fabs(error) / samples > 0.15 + chance || outward_error / samples < -(0.1 + chance)) {
        const bool inward = -outward_error > std::fabs(error);
        return fmt::format(
            "results are rounded {} and not to nearest: the mean error is {:.2f} of a step over {} values",
            inward      ? "towards the zero point"
            : error < 0 ? "down"
                        : "up",
            (inward ? outward_error : error) / samples, count);
    }
    return std::nullopt;
}

void merge_accuracy(Accuracy& total, const Accuracy& part) {
    total = {std::max(total.max_abs, part.max_abs), std::max(total.max_rel, part.max_rel),
             std::max(total.max_ulp, part.max_ulp), std::max(total.bound_used, part.bound_used)};
}

void Comparison::add(const Comparison& part) {
    if (!part.wrong.empty() && (wrong.empty() || part.wrong.front() < wrong.front())) {
        first_wrong = part.first_wrong;
    }
    const auto added = wrong.insert(wrong.end(), part.wrong.begin(), part.wrong.end());
    if (added != wrong.end()) {
        std::inplace_merge(std::lower_bound(wrong.begin(), added, *added), added, wrong.end());
    }
    merge_accuracy(accuracy, part.accuracy);
    rounding.add(part.rounding);
}

Comparison compare(const Answer& answer, const std::byte* actual) {
    Comparison total;
    std::mutex merging;
    const auto merge = [&](const Comparison& part) {
        const std::lock_guard lock(merging);
        total.add(part);
    };
    const int64_t count = answer.output.count();
    if (count > 0 && answer.kind == Expectation::indices) {
        const int64_t lines = answer.indexed.tensor->count() / answer.indexed.tensor->shape[answer.indexed.axis];
        parallel_ranges(lines, count / lines * 8,
                        [&](int64_t first, int64_t end) { merge(compare_indices(answer, actual, first, end)); });
    } else if (count > 0) {
        const std::optional<Bound> bound = answer.is_stored() ? std::nullopt : std::optional(Bound(answer));
        parallel_ranges(ceil_div(count, run_length), run_length, [&](int64_t first_run, int64_t end_run) {
            const int64_t begin = first_run * run_length;
            const int64_t end = std::min(end_run * run_length, count);
            merge(bound                               ? compare_values(answer, *bound, actual, begin, end)
                  : answer.kind == Expectation::exact ? compare_exactly(answer, actual, begin, end)
                                                      : compare_bits(answer, actual, begin, end));
        });
    }
    if (!total.wrong.empty()) {
        const int64_t first = total.wrong.front();
        total.first_wrong = {format_expected(answer, first), format_stored(answer, actual, first),
                             allowed_error(answer, first)};
    }
    return total;
}

Strength strength_of(const Answer& answer) {
    if (answer.kind == Expectation::bits || answer.kind == Expectation::indices) {
        return Strength::real;
    }
    if (answer.kind == Expectation::exact) {
        return exact_strength(answer);
    }
    // A sample settles nearly every case.
    const int64_t step = answer.output.count() / 256 | 1;
    return step > 1 && strength_of_every(step, answer) == Strength::real ? Strength::real
                                                                         : strength_of_every(1, answer);
}

double allowed_error(const Answer& answer, int64_t position) {
    if (answer.kind == Expectation::exact) {
        return exact_allowance(answer, position);
    }
    const bool has_no_size = answer.kind == Expectation::bits || answer.kind == Expectation::indices;
    return has_no_size ? 0 : Bound(answer).at(position, answer.exact()[position]);
}

}  // namespace aclbench
