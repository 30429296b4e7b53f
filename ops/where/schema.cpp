#include <cstring>

#include "ops/spec/elementwise.h"
#include "ops/spec/keys.h"

namespace aclbench::where {
namespace {

void reference(const ReferenceJob& job) {
    const int64_t bytes = job.problem.output().item_bytes();
    for_each_broadcast_element(job.problem, [&](int64_t position, const InputPositions& at) {
        const size_t chosen = job.stored[2][at[2]] != std::byte{0} ? 0 : 1;
        std::memcpy(&job.outputs[0].moved[position * bytes], &job.stored[chosen][at[chosen] * bytes], bytes);
    });
}

std::vector<Dims> input_shapes(const Value& keys) {
    const auto shape_of = [&](const char* name) { return keys.at(keys.has(name) ? name : "shape").integers(); };
    return {shape_of("shape"), shape_of("shape_b"), shape_of("shape_condition")};
}

/// A condition of one element shows only one side in each set.
DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    const auto with_condition = [](const char* name, double low, double high) {
        return DataRecipe{name, {{}, {}, {Distribution::Kind::integers, low, high}}};
    };
    DataRecipes recipes{{with_condition("random-bit", 0, 1)}};
    if (problem.tensors[2].count() < 16 || problem.tensors[2].overlaps_itself()) {
        recipes.usual.insert(recipes.usual.end(),
                             {with_condition("all-true", 1, 1), with_condition("all-false", 0, 0)});
    }
    return recipes;
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const Dims shape = random.full_shape(random.rank(), max_steps / 6);
    Value keys = Value::mapping();
    for (const char* name : {"shape", "shape_b", "shape_condition"}) {
        keys.set(name, random.chance(0.3) ? randomly_repeated(shape, random) : shape);
    }
    return keys;
}

}  // namespace

Operator schema() {
    return {
        .name = "where",
        .known_as = {"select", "masked_fill"},
        .keys = {shape_key(), other_shape_key("shape_b"), other_shape_key("shape_condition")},
        .tensors = {{"a"},
                    {"b"},
                    {.name = "condition", .usual_type = [](DType, const Value&) { return DType::boolean; }},
                    {"dst", Role::output}},
        .dtypes = element_dtypes(),
        .mixing = Mixing::none,
        .can_run_in_place = true,
        .moves_data = true,
        .real_layers = {"shape: [2, 12, 128, 128], shape_b: [1], shape_condition: [[1, 1, 128, 128], [2, 1, 1, 128]]"},
        .reference = {.compute = reference, .reads_stored = true, .independent_axes = every_aligned_axis},
        .resolve = drop_repeated_shapes,
        .input_shapes = input_shapes,
        .output_shapes = broadcast_output,
        .data_recipes = data_recipes,
        .generate = generate};
}

}  // namespace aclbench::where
