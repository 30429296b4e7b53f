#include "base/status.h"
#include "base/text.h"
#include "ops/permute/permute.h"
#include "ops/spec/keys.h"

namespace aclbench::permute {
namespace {

std::vector<Dims> output_shapes(const Problem& problem) {
    Dims shape = permutation(problem);
    for (int64_t& axis : shape) {
        axis = problem.tensors[0].shape.at(axis);
    }
    return {shape};
}

std::string title(const Problem& problem) {
    return fmt::format("{} by [{}]", problem.tensors[0].shape_text(), join(permutation(problem), ","));
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const int rank = random.extents() == ShapeRandom::Extents::independent
                         ? random.pick({1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6})
                         : random.pick({2, 2, 2, 3, 3, 4});
    Dims perm;
    for (int axis = 0; axis < rank; ++axis) {
        perm.insert(perm.begin() + random.between(0, axis), axis);
    }
    return Value::mapping({{"shape", random.shape(rank, max_steps / 4)}, {"perm", perm}});
}

}  // namespace

Dims permutation(const Problem& problem) {
    Dims perm(problem.tensor("src").shape.size());
    for (size_t axis = 0; axis < perm.size(); ++axis) {
        perm[axis] = problem.integer(fmt::format("perm{}", axis));
    }
    return perm;
}

Operator schema() {
    return {
        .name = "permute",
        .known_as = {"transpose"},
        .keys = {{.name = "shape", .kind = KeyKind::shape},
                 {.name = "perm", .kind = KeyKind::permutation, .known_as = {"axes", "dims", "order", "permutation"}}},
        .tensors = {{"src"}, {"dst", Role::output}},
        .dtypes = element_dtypes(),
        .mixing = Mixing::none,
        .moves_data = true,
        .real_layers = {"shape: [[1, 3, 224, 224], [1, 64, 56, 56]], perm: [[0, 2, 3, 1], [0, 3, 1, 2]]",
                        "shape: [[1, 197, 12, 64], [2, 128, 32, 128]], perm: [[0, 2, 1, 3], [0, 2, 3, 1]]",
                        "shape: [1, 2, 58, 28, 28], perm: [0, 2, 1, 3, 4]",
                        "shape: [1, 8, 7, 8, 7, 96], perm: [0, 1, 3, 2, 4, 5]",
                        "shape: [1, 3, 2, 2, 64, 64], perm: [0, 1, 4, 2, 5, 3]", "shape: [768, 3072], perm: [1, 0]"},
        .reference = {.compute = reference, .reads_stored = true},
        .output_shapes = output_shapes,
        .title = title,
        .generate = generate};
}

}  // namespace aclbench::permute
