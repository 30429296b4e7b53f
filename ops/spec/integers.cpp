#include "ops/spec/integers.h"

#include "ops/spec/fold_data.h"

namespace aclbench {

std::vector<DType> integer_dtypes() {
    return {DType::u8, DType::s8, DType::u16, DType::s16, DType::u32, DType::s32, DType::u64, DType::s64};
}

std::vector<DType> joined(std::vector<DType> first, const std::vector<DType>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

bool is_integer(DType dtype) {
    return dtype == DType::boolean || std::ranges::count(integer_dtypes(), dtype) > 0;
}

bool has_integer_type(const Problem& /*problem*/, const TensorDesc& output) {
    return is_integer(output.dtype);
}

Distribution integers_up_to(DType dtype, double magnitude, Distribution::Kind kind) {
    // Larger numbers would be drawn with their low bits clear.
    const double limit = std::floor(std::min(magnitude, 0x1p52));
    return {kind, std::max(-limit, lowest_value(dtype)), std::min(limit, highest_value(dtype))};
}

Distribution close_integers(DType dtype, double top) {
    if (item_size(dtype) == 8) {
        return {.kind = Distribution::Kind::integers, .b = 3, .base = static_cast<int64_t>(std::min(top, 0x1p62)) - 3};
    }
    return {Distribution::Kind::integers, std::max(std::floor(top) - 3, 0.0), std::floor(top)};
}

DataRecipes integer_order_recipes(DType dtype, bool smallest) {
    if (dtype == DType::boolean) {
        // If true and false were equally likely, nearly every line would hold both.
        const auto with_density = [](double density) {
            return Distribution{Distribution::Kind::integers, 1, 1, density};
        };
        return {{{"random-bit", {Distribution{}}},
                 {"mostly false", {with_density(0.02)}},
                 {"mostly true", {with_density(0.98)}},
                 {"false", {with_density(0)}},
                 {"true", {with_density(1)}}}};
    }
    DataRecipes recipes = extremum_recipes(dtype, smallest, -1);
    recipes.usual.insert(recipes.usual.begin(),
                         {{"random-bit", {Distribution{}}}, {"close", {close_integers(dtype, highest_value(dtype))}}});
    return recipes;
}

DataRecipes integer_sum_recipes(DType dtype, int64_t terms) {
    const double each = highest_value(dtype) / 2 / static_cast<double>(std::max<int64_t>(terms, 1));
    return {
        .usual = {{"small-integer", {integers_up_to(dtype, std::clamp(each, 1.0, 9.0), Distribution::Kind::nonzero)}},
                  {"large", {integers_up_to(dtype, each)}},
                  {"one-signed", {close_integers(dtype, each)}}},
        .special = {{"overflowing", {Distribution{}}}}};
}

}  // namespace aclbench
