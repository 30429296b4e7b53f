#include "ops/spec/fold_data.h"

#include <algorithm>
#include <cmath>

#include "ops/spec/quantization.h"
#include "ops/spec/wide_data.h"

namespace aclbench {

namespace {

std::vector<DataRecipe> wide_sum_recipes(DType dtype, int64_t terms) {
    const auto [tiny, huge] = wide_exponents(dtype);
    const double top = has_short_range(dtype) ? huge : huge - std::ilogb(static_cast<double>(terms));
    const Distribution offset{Distribution::Kind::normal, dtype == DType::f32 ? 1e5 : 1000, 8};
    return {{"huge", {any_scale(top - 2, top)}, {.needs_f32_range = true}},
            {"tiny", {any_scale(tiny, tiny + 4)}, {.needs_f32_range = true}},
            {"mixed-scale", {any_scale(tiny, top)}, {.uneven = true, .needs_f32_range = true}},
            {"offset", {offset}, {.correlated = true, .needs_f32_range = true}}};
}

}  // namespace

std::vector<DataRecipe> narrow_sum_recipes(int64_t terms, DType accumulator, double scale, int64_t most_units) {
    using Kind = Distribution::Kind;
    const auto count = static_cast<double>(terms);
    // A partial sum of n units is 8 deviations from leaving the accumulator's whole numbers if n = (2^bits / 8)^2.
    const int bits = precision_bits(accumulator);
    const double units = std::min(std::ldexp(1.0, 2 * (bits - 3)), static_cast<double>(most_units));
    return {{"unit", {{Kind::nonzero, -1, 1, units / count}}, {.exact_bits = bits}},
            {"sparse", {{Kind::uniform, scale / 4, scale, std::min(0.9, 12 / count)}}, {.nonzero_terms = 64}}};
}

DataRecipes sum_recipes(DType dtype, int64_t terms, bool averaged, DType accumulator) {
    using Kind = Distribution::Kind;
    const double low = lowest_value(dtype);
    const double high = highest_value(dtype);
    if (!is_float(dtype)) {
        return {{{"full-range", {full_range(dtype)}},
                 {"high", {{Kind::integers, high - 63, high}}},
                 {"low", {{Kind::integers, low, low + 63}}}}};
    }
    terms = std::max<int64_t>(terms, 1);
    const auto count = static_cast<double>(terms);
    // Nearly all sums should stay where the output type tells neighbouring integers apart, and all partial sums where
    // f32 does.
    const double distinct_up_to = std::ldexp(1, precision_bits(dtype));
    const double limit =
        std::clamp(std::floor(std::min(distinct_up_to / (2 * std::sqrt(count)), 0x1p24 / count)), 1.0, 9.0);
    // A mean fits f16 even where the sum behind it does not.
    const double top = averaged ? std::min(4096.0, high / 2) : std::min(1.0, std::min(32768.0, 0.75 * high) / count);
    std::vector<DataRecipe> narrow = narrow_sum_recipes(terms, accumulator, averaged ? 256 : 1, terms);
    if (averaged) {
        narrow.erase(narrow.begin());  // A mean is not exact.
    }
    return {{{"normal", {{Kind::normal, 0, 1}}},
             {"small-integer", {{Kind::nonzero, -limit, limit}}, {.exact_bits = averaged ? 0 : 24}},
             {"one-signed", {{Kind::uniform, top / 4, top}}}},
            wide_sum_recipes(dtype, terms),
            narrow};
}

DataRecipes extremum_recipes(DType dtype, bool smallest, int axis) {
    using Kind = Distribution::Kind;
    const double low = lowest_value(dtype);
    const double high = highest_value(dtype);
    // A random term is seldom the extreme one, so losing the first or the last would seldom show.
    const double bottom = std::max(low, -128.0);
    const DataRecipe rising{"rising", {{Kind::ramp, bottom, bottom + 255}}};
    const DataRecipe falling{"falling", {{Kind::ramp, bottom + 255, bottom}}};
    if (!is_float(dtype)) {
        // Over a wide window, uniform data would nearly always give the type's limit.
        const double end = smallest ? high - 1 : low;
        return {{{"full-range", {full_range(dtype)}},
                 {"one-signed", {{Kind::normal, smallest ? high - 40 : low + 40, 20}}},
                 {"extreme", {{Kind::integers, end, end + 1}}},
                 rising,
                 falling}};
    }
    const DataRecipe negative{"large negative", {{Kind::uniform, low, low / 4}}};
    const DataRecipe positive{"large positive", {{Kind::uniform, high / 4, high}}};
    const auto [tiny, huge] = wide_exponents(dtype);
    return {{{"normal", {{Kind::normal, 0, 1}}},
             smallest ? positive : negative,
             smallest ? negative : positive,
             rising,
             falling},
            {{"tiny", {any_scale(tiny, tiny + 4)}},
             {"mixed-scale", {any_scale(tiny, huge)}},
             {"masked", {masked(dtype, axis, smallest ? -1 : 1)}}}};
}

}  // namespace aclbench
