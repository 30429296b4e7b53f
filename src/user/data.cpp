#include "user/data.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.h"
#include "op/kernel.h"
#include "user/reference_process.h"

namespace aclbench::user {
namespace {

using Kind = Distribution::Kind;

/// A set in which each input that may hold any real number is drawn from `reals`.
DataRecipe recipe_with(const Definition& definition, const Problem& problem, const char* name,
                       const Distribution& reals, DataTraits traits = {}) {
    DataRecipe recipe{name, {}, traits};
    for (const TensorDesc& input : problem.inputs()) {
        const bool is_whole = is_integral(input.dtype);
        if (const auto range = definition.range_of(problem, recipe.inputs.size())) {
            recipe.inputs.push_back({is_whole ? Kind::integers : Kind::uniform, range->first, range->second});
        } else if (is_whole) {
            // Wider integers are mostly counts and positions, and sums of them should not overflow.
            recipe.inputs.push_back(
                input.item_bytes() == 1
                    ? Distribution{}
                    : Distribution{Kind::integers, std::max(lowest_value(input.dtype), -1000.0), 1000});
        } else {
            recipe.inputs.push_back(reals);
        }
    }
    return recipe;
}

Value reference_request(const Definition& definition, const char* task, const Problem& problem) {
    Value::List tensors;
    for (const TensorDesc& tensor : problem.tensors) {
        tensors.push_back(
            Value::mapping({{"name", tensor.name},
                            {"dtype", dtype_name(is_block_type(tensor.dtype) ? DType::f32 : tensor.dtype)},
                            {"shape", tensor.is_scalar ? Dims{} : tensor.shape}}));
    }
    return definition.request(task, problem.keys)
        .set("tensors", tensors)
        .set("input_count", problem.input_count())
        .set("dtype", dtype_name(problem.dtype()));
}

double steps_for_timeout(const Definition& definition, const Problem& problem) {
    const Definition::Sizes sizes = definition.sizes(problem.keys);
    return 4 * sizes.elements() + sizes.steps;
}

/// Zeros, special values and rounding to a narrow type can all leave the range.
void keep_in_range(const TensorDesc& tensor, double low, double high, std::byte* items) {
    const auto is_inside = [&](const std::byte* item) {
        double value = 0;
        decode(tensor.dtype, item, 1, &value);
        return value >= low && value <= high;
    };
    const double middle = low / 2 + high / 2;
    for (int64_t position = 0; position < tensor.count(); ++position) {
        if (std::byte* item = items + position * tensor.item_bytes(); !is_inside(item)) {
            encode(tensor.dtype, &middle, 1, item);
        }
    }
}

}  // namespace

bool is_integral(DType dtype) {
    return !is_float(dtype) && !is_block_type(dtype);
}

DataRecipes data_recipes(const Definition& definition, const Problem& problem, DType accumulator) {
    const auto with = [&](const char* name, const Distribution& reals, DataTraits traits = {}) {
        return recipe_with(definition, problem, name, reals, traits);
    };
    const Distribution normal{Kind::normal, 0, 1};
    std::vector<size_t> free_inputs;
    double highest = highest_value(DType::f32);
    for (size_t index = 0; index < problem.input_count(); ++index) {
        const DType dtype = problem.tensors[index].dtype;
        if (!is_integral(dtype) && !definition.is_made(index) && !definition.range_of(problem, index)) {
            free_inputs.push_back(index);
            highest = std::min(highest, highest_value(is_float(dtype) ? dtype : DType::f16));
        }
    }
    if (free_inputs.empty()) {
        return {{with("random", normal)}};
    }
    const bool is_f8_data = highest < highest_value(DType::f16);
    const DataTraits ranging{.needs_f32_range = true};
    // An epsilon only shows among small values, and a function of positive numbers only among those.
    DataRecipes recipes{{with("normal", normal), with("small", {Kind::normal, 0, is_f8_data ? 0.05 : 2e-3}, ranging)}};
    if (!is_narrow(accumulator)) {
        recipes.usual.insert(recipes.usual.begin() + 1, with("positive", {Kind::uniform, 0.05, 1}));
    }

    // The first input is mostly the activations. The others stay ordinary, or every result would saturate.
    const auto with_one = [&](size_t input, const char* name, const Distribution& reals, DataTraits traits) {
        DataRecipe recipe = with(name, normal, traits);
        recipe.inputs[input] = reals;
        return recipe;
    };
    const size_t first = free_inputs.front();
    const double top = highest > highest_value(DType::f16) ? 20 : std::logb(highest);
    recipes.wide = {
        with_one(first, "large", {Kind::normal, 0, is_f8_data ? 60.0 : 300.0}, ranging),
        with_one(first, "offset", {Kind::normal, is_f8_data ? 12.0 : 300.0, 1}, ranging),
        with_one(first, "mixed-scale", {Kind::any_scale, -14, top}, {.uneven = true, .needs_f32_range = true})};
    if (definition.description().at("takes_maximum").boolean()) {
        // It is not known which input should hold a mask, so cases try each in turn. The reference ignores a wrong one.
        const size_t masked = free_inputs[hash_bytes(problem.keys.to_yaml()) % free_inputs.size()];
        Distribution with_masks = normal;
        with_masks.lines = {LineEdit::Kind::mask, {-1e4, -HUGE_VAL, -HUGE_VAL}, problem.tensors[masked].rank() - 1};
        recipes.wide.push_back(with_one(masked, "masked", with_masks, {.correlated = true, .needs_f32_range = true}));
    }
    return recipes;
}

void restrict_inputs(const Definition& definition, const Problem& problem, uint64_t seed,
                     const std::vector<std::byte*>& inputs) {
    bool is_any_made = false;
    for (size_t index = 0; index < inputs.size(); ++index) {
        const auto range = definition.range_of(problem, index);
        if (inputs[index] != nullptr && range && is_float(problem.tensors[index].dtype)) {
            keep_in_range(problem.tensors[index], range->first, range->second, inputs[index]);
        }
        is_any_made |= inputs[index] != nullptr && definition.is_made(index);
    }
    if (!is_any_made) {
        return;
    }
    // Doubles hold either kind of element.
    std::vector<std::vector<double>> made(inputs.size());
    const auto places = [&](const Value& reply) {
        std::vector<std::span<std::byte>> spans;
        for (const int64_t index : reply.at("made").integers()) {
            const TensorDesc& tensor = problem.tensors[index];
            made[index].resize(tensor.count());
            spans.push_back(std::as_writable_bytes(std::span(made[index]))
                                .first(is_integral(tensor.dtype) ? tensor.dense_bytes() : tensor.count() * 8));
        }
        return spans;
    };
    ask_reference({reference_request(definition, "inputs", problem).set("seed", seed >> 1),
                   steps_for_timeout(definition, problem),
                   {},
                   places});
    for (size_t index = 0; index < inputs.size(); ++index) {
        const TensorDesc& tensor = problem.tensors[index];
        if (inputs[index] == nullptr || made[index].empty()) {
            continue;
        }
        if (is_integral(tensor.dtype)) {
            std::copy_n(reinterpret_cast<const std::byte*>(made[index].data()), tensor.dense_bytes(), inputs[index]);
        } else {
            encode(tensor.dtype, made[index].data(), tensor.count(), inputs[index]);
        }
    }
}

void compute(const Definition& definition, const ReferenceJob& job, Values values) {
    constexpr std::array value_names{"usual", "wide", "special"};
    ReferenceRequest request{reference_request(definition, "compute", job.problem),
                             steps_for_timeout(definition, job.problem)};
    request.header.set("values", value_names[static_cast<size_t>(values)])
        .set("random_inputs", job.random_inputs)
        .set("sums_in_f32", job.sums_in_f32)
        .set("has_tolerance", job.has_tolerance)
        .set("input_rounding", dtype_name(job.input_rounding));
    for (size_t index = 0; index < job.stored.size(); ++index) {
        request.payload.push_back(is_integral(job.problem.tensors[index].dtype) ? job.stored[index]
                                                                                : std::as_bytes(job.values[index]));
    }
    request.places = [&](const Value& /*reply*/) {
        std::vector<std::span<std::byte>> spans;
        for (const ReferenceJob::Output& output : job.outputs) {
            spans.push_back(output.moved.empty() ? std::as_writable_bytes(output.values) : output.moved);
            spans.push_back(std::as_writable_bytes(output.error_bounds));
        }
        return spans;
    };
    ask_reference(std::move(request));
}

}  // namespace aclbench::user
