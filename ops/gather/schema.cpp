#include <algorithm>
#include <cstring>

#include "ops/kernels/indexed_copy.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"

namespace aclbench::gather {
namespace {

bool has_mode(const Problem& problem, const char* mode) {
    return problem.params.at("mode").is_word(mode);
}

Dims indexed_extents(const Problem& problem) {
    const auto first = problem.tensors[0].shape.begin() + problem.integer("axis");
    return {first, first + (has_mode(problem, "tuples") ? problem.tensors[1].shape.back() : 1)};
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& indices = problem.tensors[1];
    const int64_t axis = problem.integer("axis");
    require(!src.is_scalar, "src is a scalar, which has no axis to index");
    if (has_mode(problem, "elements")) {
        require(!indices.is_scalar && indices.rank() == src.rank(), "indices has shape {}, but needs src's {} axes",
                indices.shape_text(), src.rank());
        for (int other = 0; other < src.rank(); ++other) {
            require(other == axis || indices.shape[other] <= src.shape[other],
                    "on axis {}, indices has {} elements and src only {}", other, indices.shape[other],
                    src.shape[other]);
        }
        return {indices.shape};
    }
    Dims shape(src.shape.begin(), src.shape.begin() + axis);
    if (has_mode(problem, "tuples")) {
        require(!indices.is_scalar && axis < indices.rank() &&
                    std::equal(shape.begin(), shape.end(), indices.shape.begin()),
                "indices has shape {}, but needs src's first {} axes and then one for the tuples", indices.shape_text(),
                axis);
        require(indices.shape.back() >= 1 && indices.shape.back() <= src.rank() - axis,
                "the tuples have {} indices, but take 1 to {}", indices.shape.back(), src.rank() - axis);
        shape.assign(indices.shape.begin(), indices.shape.end() - 1);
    } else if (!indices.is_scalar) {
        shape.insert(shape.end(), indices.shape.begin(), indices.shape.end());
    }
    shape.insert(shape.end(), src.shape.begin() + axis + std::ssize(indexed_extents(problem)), src.shape.end());
    return {shape.empty() ? Dims{1} : shape};
}

void gather_elements(const ReferenceJob& job, const Dims& indices) {
    const TensorDesc& dst = job.problem.output();
    const Dims steps = dense_strides(job.problem.tensors[0].shape);
    const int64_t indexed = job.problem.integer("axis");
    const int64_t bytes = dst.item_bytes();
    for (int64_t at = 0; at < std::ssize(indices); ++at) {
        int64_t from = 0;
        for (int64_t axis = dst.rank(), rest = at; axis-- > 0; rest /= dst.shape[axis]) {
            from += (axis == indexed ? indices[at] : rest % dst.shape[axis]) * steps[axis];
        }
        std::memcpy(&job.outputs[0].moved[at * bytes], &job.stored[0][from * bytes], bytes);
    }
}

void reference(const ReferenceJob& job) {
    const Problem& problem = job.problem;
    const Dims extents = indexed_extents(problem);
    const Dims indices = resolved_indices(job, extents);
    if (has_mode(problem, "elements")) {
        return gather_elements(job, indices);
    }
    const Dims& shape = problem.tensors[0].shape;
    const int64_t batches = element_count({shape.begin(), shape.begin() + problem.integer("axis")});
    const int64_t slice_bytes = std::ssize(job.stored[0]) / batches / element_count(extents);
    const int64_t slices = std::ssize(job.outputs[0].moved) / slice_bytes;
    for (int64_t slice = 0; slice < slices; ++slice) {
        int64_t from = slice / (slices / batches);
        for (size_t axis = 0; axis < extents.size(); ++axis) {
            // Single indices serve every batch, and so start again with each.
            from = from * extents[axis] + indices[(slice * extents.size() + axis) % indices.size()];
        }
        std::memcpy(&job.outputs[0].moved[slice * slice_bytes], &job.stored[0][from * slice_bytes], slice_bytes);
    }
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    const auto with_negative = [&](double share) {
        return std::vector<Distribution>{
            {}, {.kind = Distribution::Kind::indices, .a = share, .extents = indexed_extents(problem)}};
    };
    return {{{"random-bit", with_negative(0)}, {"negative-index", with_negative(0.7)}}};
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const std::string mode = random.pick({"slices", "slices", "elements", "tuples"});
    const int64_t budget = std::max<int64_t>(max_steps / 12, 1);
    const int rank = std::min(random.rank(), mode == "elements" ? max_rank : max_rank - 1);
    const Dims shape = random.full_shape(rank, budget);
    const int64_t axis = random.chance(0.4) ? 0 : random.between(0, rank - 1);
    const int64_t length = mode == "tuples" ? random.between(1, rank - axis) : 1;
    const int64_t places = element_count({shape.begin() + axis, shape.begin() + axis + length});
    const int64_t most = std::max<int64_t>(budget / (element_count(shape) / places), 2);
    Dims indices = random.full_shape(axis + 3 > max_rank ? 1 : random.pick({1, 1, 2}), most);
    if (mode == "elements") {
        indices = shape;
        for (int64_t& extent : indices) {
            extent = random.chance(0.25) ? random.between(1, extent) : extent;
        }
        indices[axis] = random.extent(most);
    } else if (mode == "tuples") {
        indices.insert(indices.begin(), shape.begin(), shape.begin() + axis);
        indices.push_back(length);
    }
    return Value::mapping({{"shape", shape}, {"indices_shape", indices}, {"mode", mode}, {"axis", axis}});
}

indexed::Copy as_copy(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& indices = problem.tensors[1];
    const int64_t first = problem.integer("axis");
    indexed::Copy copy = indexed::copy_of(problem);
    copy.first.indices = indices.offset;
    copy.index_bytes = indices.item_bytes();
    for (const int64_t extent : indexed_extents(problem)) {
        const int64_t number = std::ssize(copy.lookups);
        copy.lookups.push_back({extent, src.strides[first + number], number * indices.strides.back()});
    }
    // The output has the axes before the indexed ones, then those of the indices alone, and then the rest.
    const int64_t rank = std::ssize(copy.axes);
    const int64_t trailing = src.rank() - first - std::ssize(copy.lookups);
    const int64_t first_of_indices = has_mode(problem, "slices") ? first : 0;
    const int64_t end_of_indices = has_mode(problem, "elements") ? rank : rank - trailing;
    for (int64_t axis = 0; axis < rank; ++axis) {
        copy.axes[axis].src = axis < first              ? src.strides[axis]
                              : axis >= rank - trailing ? src.strides[axis - rank + src.rank()]
                                                        : 0;
        copy.axes[axis].indices =
            axis >= first_of_indices && axis < end_of_indices ? indices.strides[axis - first_of_indices] : 0;
    }
    return copy;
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
        .output_shapes = output_shapes,
        .rules =
            [](const Problem& problem) { require_valid_indices_exist(problem.tensors[1], indexed_extents(problem)); },
        .data_recipes = data_recipes,
        .generate = generate};
}

std::vector<CpuImplementation> cpu_implementations() {
    return indexed::on_cpu<as_copy>();
}

std::vector<OpenClImplementation> opencl_implementations() {
    return indexed::on_opencl<as_copy>();
}

}  // namespace aclbench::gather
