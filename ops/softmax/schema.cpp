#include <algorithm>
#include <utility>

#include "op/shape_random.h"
#include "ops/softmax/softmax.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"

namespace aclbench::softmax {
namespace {

class Softmax final : public Operator {
public:
    std::string name() const override { return "softmax"; }
    std::vector<DType> dtypes() const override { return float_dtypes(); }
    std::vector<std::string> tensor_names(const Value& /*keys*/) const override { return {"src", "dst"}; }
    bool can_run_in_place() const override { return true; }
    void reference(const ReferenceJob& job) const override { softmax::reference(job); }

    const std::vector<Key>& keys() const override {
        static const std::vector<Key> keys{
            shape_key(),
            {.name = "axis", .kind = KeyKind::axis, .fallback = -1, .known_as = {"dim", "axes"}},
            flag_key("log", {"log_softmax", "is_log"}),
        };
        return keys;
    }

    /// The last axis is spelled -1, so that it counts as the default.
    void resolve(Value& keys) const override {
        const int64_t rank = std::ssize(keys.at("shape").list());
        Value& axis = *keys.find("axis");
        resolve_axis(axis, rank);
        if (axis.integer() == rank - 1) {
            axis = -1;
        }
    }

    Problem describe(const Value& keys, DType dtype) const override {
        const Dims shape = keys.at("shape").integers();
        Value axis = keys.at("axis");
        resolve_axis(axis, std::ssize(shape));
        Problem problem;
        problem.op = name();
        problem.tensors = {TensorDesc::dense("src", Role::input, dtype, shape),
                           TensorDesc::dense("dst", Role::output, dtype, shape)};
        problem.params.set("axis", axis).set("log", keys.at("log"));
        return problem;
    }

    Dims output_shape(const Problem& problem) const override {
        require_axis(problem.integer("axis"), problem.tensor("src"));
        return problem.tensor("src").shape;
    }

    DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) const override {
        using Kind = Distribution::Kind;
        const DType dtype = problem.dtype();
        const auto axis = static_cast<int>(problem.integer("axis"));
        const std::vector<double> offsets = dtype == DType::f16
                                                ? std::vector<double>{-6e4, -1000, 1000, 6e4}
                                                : std::vector<double>{-1e30, -1e9, -1e6, 1e4, 1e6, 1e8, 1e30};
        const Distribution shifted{.kind = Kind::normal, .b = 2, .lines = {LineEdit::Kind::shift, offsets, axis, 1}};
        const auto [tiny, huge] = wide_exponents(dtype);
        // The second underflows under a maximum that starts from 0, the third overflows under one that skips an
        // element.
        return {{{"normal", {{Kind::normal, 0, 2}}},
                 {"very negative", {{Kind::uniform, -30004, -30000}}},
                 {"widely spread", {{Kind::normal, 0, 400}}}},
                {{"masked", {masked(dtype, axis)}, {.correlated = true}},
                 {"offset", {shifted}, {.correlated = true}},
                 {"mixed-scale", {any_scale(tiny, huge)}, {.correlated = true, .needs_f32_range = true}}}};
    }

    /// A comparison, a subtraction, an exponential, an addition and a division.
    double flops(const Problem& problem) const override { return 5 * static_cast<double>(problem.output().count()); }

    std::string title(const Problem& problem) const override {
        return fmt::format("{}{} along axis {}", problem.params.at("log").boolean() ? "log " : "",
                           format_shape(problem.tensors[0].shape), problem.integer("axis"));
    }

    std::vector<std::string> real_layers() const override {
        return {"shape: [[32, 1000], [12, 197, 197], [12, 128, 128], [32, 1, 2048], [1, 50257], [4, 32000]]",
                "shape: [[1, 21, 65, 65], [1, 16, 4, 8400]], axis: 1"};
    }

    Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) const override {
        const int rank = random_rank(random);
        Dims shape = random_shape(random, rank, max_steps / 6);
        const int64_t axis = random.chance(0.5) ? rank - 1 : random.between(0, rank - 1);
        // Along an axis of 1 every answer is 1, which shows little.
        if (shape[axis] == 1 && random.chance(0.8)) {
            std::swap(shape[axis], *std::max_element(shape.begin(), shape.end()));
        }
        return Value::mapping({{"shape", shape}, {"axis", axis}, {"log", random.chance(0.35)}});
    }

    std::vector<Value> simplify(const Value& keys) const override {
        const Dims shape = keys.at("shape").integers();
        Value given = keys.at("axis");
        resolve_axis(given, std::ssize(shape));
        const int64_t axis = given.integer();
        std::vector<Value> simpler;
        for (int64_t dropped = 0; dropped < std::ssize(shape); ++dropped) {
            if (dropped != axis) {
                simpler.emplace_back(keys)
                    .set("shape", without_axis(shape, dropped))
                    .set("axis", dropped < axis ? axis - 1 : axis);
            }
        }
        return simpler;
    }
};

}  // namespace

Lines Lines::of(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    StridedAxes axes(src.rank());
    for (int axis = 0; axis < src.rank(); ++axis) {
        axes[axis] = {src.shape[axis], {problem.output().strides[axis], src.strides[axis]}};
    }
    const StridedAxis along = std::exchange(axes[problem.integer("axis")], {});
    return {along, merge_axes(axes, 1), problem.params.at("log").boolean()};
}

const Operator& spec() {
    static const Softmax op;
    return op;
}

}  // namespace aclbench::softmax
