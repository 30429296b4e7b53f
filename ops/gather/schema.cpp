#include <cstring>

#include "ops/kernels/indexed_copy.h"
#include "ops/spec/indices.h"
#include "ops/spec/keys.h"

namespace aclbench::gather {
namespace {

void reference(const ReferenceJob& job) {
    const Picks picks = Picks::of(job);
    const int64_t bytes = job.problem.output().item_bytes();
    std::byte* result = job.outputs[0].moved.data();
    for (const int64_t start : picks.starts) {
        std::memcpy(result, &job.stored[0][start * bytes], picks.length * bytes);
        result += picks.length * bytes;
    }
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    return {{{"random-bit", {{}, drawn_indices(problem, 0)}}, {"negative-index", {{}, drawn_indices(problem, 0.7)}}}};
}

indexed::Copy as_copy(const Problem& problem) {
    return indexed::gathering(problem, problem.tensors[0], problem.output());
}

}  // namespace

Operator schema() {
    return {
        .name = "gather",
        .known_as = {"embedding", "take", "indexselect", "getrows", "lookup"},
        .keys =
            {shape_key(),
             {.name = "indices_shape", .kind = KeyKind::shape, .known_as = {"indices", "index"}},
             {.name = "mode", .kind = KeyKind::choice, .fallback = "slices", .words = {"slices", "elements", "tuples"}},
             {.name = "axis", .kind = KeyKind::axis, .fallback = 0, .known_as = {"dim", "batch_dims"}}},
        .tensors = {{"src"}, {.name = "indices", .indexed_extents = indexed_extents}, {"dst", Role::output}},
        .dtypes = element_dtypes(),
        .mixing = Mixing::none,
        .moves_data = true,
        .real_layers = {"shape: [[30522, 384], [1024, 768]], indices_shape: [1, 128]",
                        "shape: [169, 12], indices_shape: [2401]", "shape: [3, 1, 12, 197, 64], indices_shape: []",
                        "shape: [1, 8400, 4], indices_shape: [1, 300, 4], axis: 1"},
        .reference = {.compute = reference, .reads_stored = true},
        .output_shapes = [](const Problem& problem) { return std::vector<Dims>{picked_shape(problem.keys)}; },
        .rules = require_valid_indices_exist,
        .data_recipes = data_recipes,
        .generate = [](ShapeRandom& random, DType, int64_t max_steps) { return random_index_keys(random, max_steps); }};
}

std::vector<CpuImplementation> cpu_implementations() {
    return indexed::on_cpu<as_copy>();
}

std::vector<OpenClImplementation> opencl_implementations() {
    return indexed::on_opencl<as_copy>();
}

}  // namespace aclbench::gather
