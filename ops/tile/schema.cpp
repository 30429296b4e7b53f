#include "base/arithmetic.h"
#include "ops/kernels/indexed_copy.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"

namespace aclbench::tile {
namespace {

std::vector<Dims> output_shapes(const Problem& problem) {
    Dims shape = per_axis(problem, "repeats");
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = checked_mul(shape[axis], problem.tensors[0].shape[axis]);
    }
    return {shape};
}

void reference(const ReferenceJob& job) {
    copy_along_axes(job, [&](int axis, int64_t output) { return output % job.problem.tensors[0].shape[axis]; });
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    Dims shape = random.full_shape(random.rank(), max_steps / 6);
    const bool only_broadcasts = random.chance(0.4);
    Dims repeats;
    for (int64_t& length : shape) {
        const int64_t count = only_broadcasts ? length : random.pick<int64_t>({2, 2, 3, random.extent(length)});
        repeats.push_back(random.chance(0.5) ? std::min(count, length) : 1);
        length /= repeats.back();
    }
    return Value::mapping({{"shape", shape}, {"repeats", repeats}});
}

indexed::Copy as_copy(const Problem& problem) {
    indexed::Copy copy = indexed::copy_of(problem);
    for (size_t axis = 0; axis < copy.axes.size(); ++axis) {
        copy.axes[axis].edge = indexed::Edge::wrap;
        copy.axes[axis].length = problem.tensors[0].shape[axis];
    }
    return copy;
}

}  // namespace

Operator schema() {
    return {.name = "tile",
            .known_as = {"expand", "broadcast", "repeat"},
            .keys = {shape_key(), per_axis_key("repeats", 1, 0, {"reps", "multiples"})},
            .tensors = {{"src"}, {"dst", Role::output}},
            .dtypes = element_dtypes(),
            .mixing = Mixing::none,
            .moves_data = true,
            .real_layers = {"shape: [1, 8, 1, 128, 128], repeats: [1, 1, 4, 1, 1]",
                            "shape: [2, 1, 1, 128], repeats: [1, 1, 128, 1]", "shape: [1, 1, 768], repeats: [8, 1, 1]",
                            "shape: [1, 300, 1], repeats: [1, 1, 256]", "shape: [128, 64], repeats: [1, 2]"},
            .reference = {.compute = reference, .reads_stored = true},
            .output_shapes = output_shapes,
            .generate = generate};
}

std::vector<CpuImplementation> cpu_implementations() {
    return indexed::on_cpu<as_copy>();
}

std::vector<OpenClImplementation> opencl_implementations() {
    return indexed::on_opencl<as_copy>();
}

}  // namespace aclbench::tile
