#include <cmath>

#include "ops/attention/attention.h"
#include "ops/spec/wide_data.h"

namespace aclbench::attention {

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const Geometry g = Geometry::of(problem);
    const DType dtype = narrowest_type(problem);
    const auto [tiny, huge] = wide_exponents(dtype);
    const Distribution normal{Kind::normal, 0, 1};
    const auto length = static_cast<double>(g.head_dim);
    const double scale = std::clamp<double>(std::fabs(g.scale), 0x1p-8, 0x1p8);
    // Normal queries and keys of this size give scores that deviate by `deviation`.
    const auto spread = [&](double deviation) {
        return Distribution{Kind::normal, 0, std::sqrt(deviation / (scale * std::sqrt(length)))};
    };
    // Queries and keys whose elements all have this size give scores of `score`.
    const auto size_for = [&](double score) { return std::sqrt(score / (scale * length)); };

    // Among many random keys the last one counts for little. With rising scores it counts most, and so does a key that
    // a causal mask should have hidden. Each block of keys also brings a new maximum.
    const double top = size_for(std::min(250.0, 0.4 * static_cast<double>(g.batch * g.kv_heads * g.kv_len)));
    const DataRecipe rising{
        "rising", {{Kind::uniform, top / 2, top}, {Kind::ramp, -top, top}, normal, normal}, {.correlated = true}};
    // These underflow under a maximum that starts from 0.
    const double far = size_for(130);
    const double jitter = far * std::sqrt(length) / 130;
    const DataRecipe negative{"very negative",
                              {{Kind::normal, far, jitter}, {Kind::normal, -far, jitter}, normal, normal},
                              {.correlated = true}};
    DataRecipes recipes{{{"normal", {normal, normal, normal, normal}},
                         rising,
                         {"peaked", {spread(6), spread(6), {Kind::normal, 2, 4}, {Kind::normal, 0, 4}}},
                         negative}};
    // Among many queries, some give the first key a large weight by chance.
    if (g.batch * g.heads * g.q_len < 256) {
        recipes.usual.push_back(
            {"falling", {rising.inputs[q_index], {Kind::ramp, top, -top}, normal, normal}, {.correlated = true}});
    }
    const DataTraits wide{.correlated = true, .uneven = true, .needs_f32_range = true};
    const double most = has_short_range(dtype) ? huge : 90;
    recipes.wide = {
        {"huge", {spread(4e4), spread(4e4), normal, normal}, wide},
        {"large-value", {normal, normal, {Kind::uniform, std::exp2(most - 2), std::exp2(most - 0.2)}, normal}, wide},
        {"mixed-scale", {spread(3), spread(3), any_scale(std::max(tiny, -40.0), std::min(huge, 40.0)), normal}, wide}};
    if (g.has_mask) {
        const Distribution mask = masked(problem.tensors[mask_index].dtype, 3);
        recipes.wide.insert(recipes.wide.begin(), {"masked", {normal, normal, normal, mask}, {.correlated = true}});
    }
    return recipes;
}

}  // namespace aclbench::attention
