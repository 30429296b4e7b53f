#include "check/exact_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace aclbench {
namespace {

double number_in(DType dtype, const std::byte* item) {
    double number = 0;
    decode(dtype, item, 1, &number);
    return number;
}

template <class Integer>
Integer integer_in(const std::byte* item) {
    Integer integer = 0;
    std::memcpy(&integer, item, sizeof integer);
    return integer;
}

template <class Integer>
double integer_distance(const std::byte* one, const std::byte* other) {
    const auto [low, high] = std::minmax({integer_in<Integer>(one), integer_in<Integer>(other)});
    return static_cast<double>(static_cast<uint64_t>(high) - static_cast<uint64_t>(low));
}

double expected_size(const Answer& answer, int64_t position) {
    return std::fabs(number_in(answer.output.dtype, answer.values + position * answer.output.item_bytes()));
}

}  // namespace

double distance_between(DType dtype, const std::byte* one, const std::byte* other) {
    if (dtype == DType::s64 || dtype == DType::u64) {
        return dtype == DType::s64 ? integer_distance<int64_t>(one, other) : integer_distance<uint64_t>(one, other);
    }
    const double first = number_in(dtype, one);
    const double second = number_in(dtype, other);
    if (std::isnan(first) || std::isnan(second)) {
        return std::isnan(first) && std::isnan(second) ? 0 : HUGE_VAL;
    }
    return first == second ? 0 : std::fabs(first - second);
}

std::string format_number(DType dtype, const std::byte* item) {
    if (dtype == DType::s64 || dtype == DType::u64) {
        return dtype == DType::s64 ? std::to_string(integer_in<int64_t>(item))
                                   : std::to_string(integer_in<uint64_t>(item));
    }
    const double number = number_in(dtype, item);
    return is_float(dtype) ? fmt::format("{:.9g}", number) : fmt::format("{:.0f}", number);
}

Comparison compare_exactly(const Answer& answer, const std::byte* actual, int64_t begin, int64_t end) {
    const int64_t bytes = answer.output.item_bytes();
    Comparison result;
    if (std::memcmp(actual + begin * bytes, answer.values + begin * bytes, (end - begin) * bytes) == 0) {
        return result;
    }
    for (int64_t position = begin; position < end; ++position) {
        const std::byte* given = actual + position * bytes;
        const std::byte* expected = answer.values + position * bytes;
        if (std::equal(given, given + bytes, expected)) {
            continue;
        }
        const double error = distance_between(answer.output.dtype, given, expected);
        const double allowed = exact_allowance(answer, position);
        if (error > allowed) {
            result.wrong.push_back(position);
        }
        if (std::isfinite(error) && std::isfinite(allowed)) {
            const double size = expected_size(answer, position);
            merge_accuracy(result.accuracy,
                           {error, size > 0 ? error / size : 0, is_float(answer.output.dtype) ? 0 : error,
                            allowed > 0 ? error / allowed : 0});
        }
    }
    return result;
}

double exact_allowance(const Answer& answer, int64_t position) {
    const double bound = answer.error_bounds[position];
    const std::optional<Tolerance>& tolerance = answer.allowance.tolerance;
    if (!tolerance) {
        return bound;
    }
    const double size = expected_size(answer, position);
    return std::max(bound, tolerance->absolute + (std::isfinite(size) ? tolerance->relative * size : 0));
}

Strength exact_strength(const Answer& answer) {
    // An expected zero counts as a checked result, provided that the next value up would fail.
    const double least_step = is_float(answer.output.dtype) ? smallest_normal(answer.output.dtype) : 1;
    const int64_t count = answer.output.count();
    int64_t judged = 0;
    for (int64_t position = 0; position < count && 8 * judged < count; ++position) {
        const double allowed = exact_allowance(answer, position);
        judged += allowed < least_step || allowed < expected_size(answer, position) / 2 ? 1 : 0;
    }
    return 8 * judged >= count ? Strength::real : Strength::empty;
}

}  // namespace aclbench
