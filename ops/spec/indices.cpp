#include "ops/spec/indices.h"

#include <cstring>

#include "base/status.h"
#include "base/text.h"
#include "ops/spec/keys.h"

namespace aclbench {
namespace {

/// Counted from 0.
Dims resolved_indices(const ReferenceJob& job, const Dims& extents) {
    const TensorDesc& tensor = job.problem.tensors[1];
    Dims indices(tensor.count());
    for (int64_t at = 0; at < std::ssize(indices); ++at) {
        int32_t narrow = 0;
        int64_t index = 0;
        const bool is_wide = tensor.dtype == DType::s64;
        std::memcpy(is_wide ? static_cast<void*>(&index) : &narrow, &job.stored[1][at * tensor.item_bytes()],
                    tensor.item_bytes());
        index = is_wide ? index : narrow;
        const int64_t extent = extents[at % std::ssize(extents)];
        if (index < -extent || index >= extent) {
            throw InputError(fmt::format("{} of {}: {}[{}] is {}, but its axis takes indices from {} to {}",
                                         job.problem.op, format_shape(job.problem.tensors[0].shape), tensor.name,
                                         join(coordinates_of(at, tensor.shape), ","), index, -extent, extent - 1));
        }
        indices[at] = index < 0 ? index + extent : index;
    }
    return indices;
}

}  // namespace

std::vector<Key> index_keys() {
    return {shape_key(),
            {.name = "indices_shape", .kind = KeyKind::shape, .known_as = {"indices", "index"}},
            {.name = "mode", .kind = KeyKind::choice, .fallback = "slices", .words = {"slices", "elements", "tuples"}},
            {.name = "axis", .kind = KeyKind::axis, .fallback = 0, .known_as = {"dim", "batch_dims"}}};
}

TensorSpec indices_tensor() {
    return {.name = "indices", .indexed_extents = indexed_extents};
}

Dims picked_shape(const Value& keys) {
    const Dims src = keys.at("shape").integers();
    Dims indices = keys.at("indices_shape").integers();
    const int64_t axis = keys.at("axis").integer();
    require(axis >= 0 && axis < std::ssize(src), "there is no axis {}: src has rank {}", axis, src.size());
    if (keys.at("mode").is_word("elements")) {
        require(indices.size() == src.size(), "indices has rank {}, but needs src's {} axes", indices.size(),
                src.size());
        for (int64_t other = 0; other < std::ssize(src); ++other) {
            require(other == axis || indices[other] <= src[other],
                    "on axis {}, indices has {} elements and src only {}", other, indices[other], src[other]);
        }
        return indices;
    }
    Dims shape(src.begin(), src.begin() + axis);
    int64_t indexed = 1;
    if (keys.at("mode").is_word("tuples")) {
        require(axis < std::ssize(indices) && std::equal(shape.begin(), shape.end(), indices.begin()),
                "indices has shape [{}], but needs src's first {} axes and then one for the tuples", join(indices),
                axis);
        indexed = indices.back();
        require(indexed >= 1 && indexed <= std::ssize(src) - axis, "the tuples have {} indices, but take 1 to {}",
                indexed, std::ssize(src) - axis);
        shape.assign(indices.begin(), indices.end() - 1);
    } else {
        shape.insert(shape.end(), indices.begin(), indices.end());
    }
    shape.insert(shape.end(), src.begin() + axis + indexed, src.end());
    return shape.empty() ? Dims{1} : shape;
}

Dims indexed_extents(const Problem& problem) {
    const auto first = problem.tensors[0].shape.begin() + problem.integer("axis");
    return {first, first + (problem.params.at("mode").is_word("tuples") ? problem.tensors[1].shape.back() : 1)};
}

void require_valid_indices_exist(const Problem& problem) {
    const TensorDesc& indices = problem.tensors[1];
    const Dims extents = indexed_extents(problem);
    require(indices.count() == 0 || element_count(extents) > 0, "indices point into an empty axis");
    require(extents.size() == 1 || !indices.overlaps_itself(), "indices holds tuples, so it must not overlap itself");
}

Distribution drawn_indices(const Problem& problem, double negative_share, bool distinct) {
    return {.kind = distinct ? Distribution::Kind::distinct : Distribution::Kind::indices,
            .a = negative_share,
            .extents = indexed_extents(problem)};
}

Value random_index_keys(ShapeRandom& random, int64_t max_steps) {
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

Picks Picks::of(const ReferenceJob& job) {
    const Dims extents = indexed_extents(job.problem);
    const Dims indices = resolved_indices(job, extents);
    const Dims& shape = job.problem.tensors[0].shape;
    const int64_t indexed = job.problem.integer("axis");
    if (job.problem.params.at("mode").is_word("elements")) {
        const Dims& picked = job.problem.tensors[1].shape;
        const Dims steps = dense_strides(shape);
        Picks picks{Dims(indices.size())};
        for (int64_t at = 0; at < std::ssize(indices); ++at) {
            for (int64_t axis = std::ssize(shape), rest = at; axis-- > 0; rest /= picked[axis]) {
                picks.starts[at] += (axis == indexed ? indices[at] : rest % picked[axis]) * steps[axis];
            }
        }
        return picks;
    }
    const int64_t batches = element_count({shape.begin(), shape.begin() + indexed});
    const int64_t length = element_count({shape.begin() + indexed + std::ssize(extents), shape.end()});
    Picks picks{Dims(element_count(picked_shape(job.problem.keys)) / length), length};
    for (int64_t pick = 0; pick < std::ssize(picks.starts); ++pick) {
        int64_t from = pick / (std::ssize(picks.starts) / batches);
        for (size_t axis = 0; axis < extents.size(); ++axis) {
            // Single indices serve every batch, and so start again with each.
            from = from * extents[axis] + indices[(pick * extents.size() + axis) % indices.size()];
        }
        picks.starts[pick] = from * length;
    }
    return picks;
}

}  // namespace aclbench
