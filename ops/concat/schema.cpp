#include <algorithm>
#include <span>

#include "base/arithmetic.h"
#include "base/text.h"
#include "op/shape_random.h"
#include "ops/concat/concat.h"
#include "ops/spec/keys.h"
#include "ops/spec/quantization.h"

namespace aclbench::concat {
namespace {

Dims joined_shape(const Problem& problem) {
    const int64_t axis = problem.integer("axis");
    const TensorDesc& first = problem.tensors[0];
    require_axis(axis, first);
    Dims shape = first.shape;
    for (int64_t index = 1; index < problem.integer("inputs"); ++index) {
        const TensorDesc& input = problem.tensors[index];
        if (input.rank() != first.rank() || without_axis(input.shape, axis) != without_axis(first.shape, axis)) {
            throw Refusal(fmt::format("{} has shape {} and {} has {}, but they may differ only on axis {}", first.name,
                                      format_shape(first.shape), input.name, format_shape(input.shape), axis));
        }
        require_dtype(input, first.dtype);
        shape[axis] = checked_add(shape[axis], input.shape[axis]);
    }
    return shape;
}

class Concat final : public Operator {
public:
    std::string name() const override { return "concat"; }
    std::vector<DType> dtypes() const override { return all_dtypes(); }
    bool moves_data() const override { return true; }
    void reference(const ReferenceJob& job) const override { concat::reference(job); }

    const std::vector<Key>& keys() const override {
        static const std::vector<Key> keys{
            {.name = "shapes", .kind = KeyKind::shapes, .known_as = {"shape", "inputs"}},
            {.name = "axis", .kind = KeyKind::axis, .known_as = {"dim", "axes"}},
        };
        return keys;
    }

    std::vector<std::string> tensor_names(const Value& keys) const override {
        constexpr size_t named_in_advance = 32;
        std::vector<std::string> names(keys.has("shapes") ? keys.at("shapes").list().size() : named_in_advance);
        for (size_t index = 0; index < names.size(); ++index) {
            names[index] = fmt::format("src{}", index);
        }
        names.emplace_back("dst");
        return names;
    }

    void resolve(Value& keys) const override {
        if (const Value::List& shapes = keys.at("shapes").list(); !shapes.empty()) {
            resolve_axis(*keys.find("axis"), std::ssize(shapes[0].list()));
        }
    }

    Problem describe(const Value& keys, DType dtype) const override {
        const Value::List& shapes = keys.at("shapes").list();
        require(!shapes.empty(), "concat needs at least one shape");
        const std::vector<std::string> names = tensor_names(keys);
        Problem problem;
        problem.op = name();
        problem.params.set("axis", keys.at("axis")).set("inputs", shapes.size());
        for (size_t index = 0; index < shapes.size(); ++index) {
            problem.tensors.push_back(TensorDesc::dense(names[index], Role::input, dtype, shapes[index].integers()));
        }
        problem.tensors.push_back(TensorDesc::dense("dst", Role::output, dtype, joined_shape(problem)));
        return problem;
    }

    Dims output_shape(const Problem& problem) const override {
        require(std::ssize(problem.tensors) == problem.integer("inputs") + 1, "concat takes {} inputs here, but has {}",
                problem.integer("inputs"), problem.tensors.size() - 1);
        require_shared_quantization(problem);
        return joined_shape(problem);
    }

    std::string title(const Problem& problem) const override {
        const int64_t axis = problem.integer("axis");
        Dims extents(problem.integer("inputs"));
        for (size_t index = 0; index < extents.size(); ++index) {
            extents[index] = problem.tensors[index].shape[axis];
        }
        return fmt::format("{} along axis {} -> {}",
                           extents.size() <= 6 ? join(extents, "+") : plural(std::ssize(extents), "input"), axis,
                           format_shape(problem.output().shape));
    }

    std::vector<std::string> real_layers() const override {
        return {"shapes: [[1, 64, 28, 28], [1, 128, 28, 28], [1, 32, 28, 28], [1, 32, 28, 28]], axis: 1",
                "shapes: [[1, 1, 768], [1, 196, 768]], axis: 1",
                "shapes: [[1, 32, 127, 128], [1, 32, 1, 128]], axis: 2",
                "shapes: [[1, 32, 16, 64], [1, 32, 16, 64]], axis: 3",
                "shapes: [[1, 84, 6400], [1, 84, 1600], [1, 84, 400]], axis: 2",
                "shapes: [[1, 28, 28, 58], [1, 28, 28, 58]], axis: 3"};
    }

    Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) const override {
        const int rank = random_rank(random);
        // Libraries pass their inputs in batches of 32 to 128.
        const int64_t inputs = max_steps >= 20'000 && random.chance(0.03)
                                   ? random.pick({17, 33, 65, 130})
                                   : random.pick<int64_t>({1, 2, 2, 2, 2, 2, 3, 3, 4, random.between(5, 12)});
        const int64_t axis = random.chance(0.3) ? rank - 1 : random.between(0, rank - 1);
        const Dims common = random_shape(random, rank, max_steps / 4 / inputs);
        const bool alike = random.chance(0.2);
        Value::List shapes;
        for (int64_t index = 0; index < inputs; ++index) {
            Dims shape = common;
            shape[axis] = alike || random.chance(0.3) ? common[axis] : random.extent(common[axis] + 2);
            shapes.emplace_back(shape);
        }
        return Value::mapping({{"shapes", shapes}, {"axis", axis}});
    }

    std::vector<Value> simplify(const Value& keys) const override {
        const Value::List& shapes = keys.at("shapes").list();
        const int64_t axis = keys.at("axis").integer();
        std::vector<Value> simpler;
        for (size_t dropped = shapes.size(); shapes.size() > 1 && dropped-- > 0;) {
            Value::List& rest = simpler.emplace_back(keys).find("shapes")->list();
            rest.erase(rest.begin() + static_cast<int64_t>(dropped));
        }
        // Every input must change together on the other axes. An extent of 0 here drops the axis.
        const Dims first = shapes.empty() ? Dims{} : shapes[0].integers();
        for (int64_t other = 0; other < std::ssize(first); ++other) {
            for (const int64_t extent : {int64_t{0}, int64_t{1}, first[other] / 2, first[other] - 1}) {
                if (other == axis || extent >= first[other]) {
                    continue;
                }
                Value::List changed;
                for (const Value& given : shapes) {
                    Dims shape = given.integers();
                    shape.resize(first.size(), 1);
                    shape[other] = extent;
                    changed.emplace_back(extent == 0 ? without_axis(shape, other) : shape);
                }
                simpler.push_back(
                    Value::mapping({{"shapes", changed}, {"axis", extent == 0 && other < axis ? axis - 1 : axis}}));
            }
        }
        return simpler;
    }
};

}  // namespace

std::vector<Copy> copies_of(const Problem& problem, int64_t word_bytes) {
    const TensorDesc& dst = problem.output();
    const int64_t joined = problem.integer("axis");
    const int64_t words = dst.item_bytes() / word_bytes;
    std::vector<Copy> copies;
    int64_t dst_offset = dst.offset;
    for (const TensorDesc& src : std::span(problem.tensors).first(problem.tensors.size() - 1)) {
        StridedAxes axes{{words, {1, 1}}};
        for (int axis = 0; axis < src.rank(); ++axis) {
            axes.push_back({src.shape[axis], {dst.strides[axis] * words, src.strides[axis] * words}});
        }
        copies.push_back({merge_axes(axes, 0), {dst_offset * words, src.offset * words}});
        dst_offset += src.shape[joined] * dst.strides[joined];
    }
    return copies;
}

const Operator& spec() {
    static const Concat op;
    return op;
}

}  // namespace aclbench::concat
