#include "ops/common/fold_data.h"

#include <algorithm>
#include <cmath>

#include "ops/common/quantization.h"

namespace aclbench {

std::vector<DataRecipe> sum_recipes(DType dtype, int64_t terms, bool averaged) {
    using Kind = Distribution::Kind;
    const double low = lowest_value(dtype);
    const double high = highest_value(dtype);
    if (!is_float(dtype)) {
        return {{"full-range", {full_range(dtype)}},
                {"high", {{Kind::integers, high - 63, high}}},
                {"low", {{Kind::integers, low, low + 63}}}};
    }
    const auto count = static_cast<double>(terms);
    // Nearly all sums should stay where the output type tells neighbouring integers apart, and all partial sums where
    // f32 does.
    const double distinct_up_to = std::ldexp(1, precision_bits(dtype));
    const double limit =
        std::clamp(std::floor(std::min(distinct_up_to / (2 * std::sqrt(count)), 0x1p24 / count)), 1.0, 9.0);
    // A mean fits f16 even where the sum behind it does not.
    const double top = averaged ? 4096 : std::min(1.0, 32768 / count);
    return {{"normal", {{Kind::normal, 0, 1}}},
            {"small-integer", {{Kind::nonzero, -limit, limit}}, !averaged},
            {"one-signed", {{Kind::uniform, top / 4, top}}}};
}

std::vector<DataRecipe> extremum_recipes(DType dtype, bool smallest) {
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
        return {{"full-range", {full_range(dtype)}},
                {"one-signed", {{Kind::normal, smallest ? high - 40 : low + 40, 20}}},
                {"extreme", {{Kind::integers, end, end + 1}}},
                rising,
                falling};
    }
    const DataRecipe negative{"large negative", {{Kind::uniform, low, low / 4}}};
    const DataRecipe positive{"large positive", {{Kind::uniform, high / 4, high}}};
    return {{"normal", {{Kind::normal, 0, 1}}},
            smallest ? positive : negative,
            smallest ? negative : positive,
            rising,
            falling};
}

}  // namespace aclbench
