#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "op/shape_random.h"
#include "ops/reduce/reduce.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/keys.h"

namespace aclbench::reduce {
namespace {

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"sum", "mean", "max", "min"};
    return words;
}

Dims reduced_shape(const Problem& problem) {
    const Dims& shape = problem.tensor("src").shape;
    const std::vector<bool> reduced = reduced_axes(problem);
    Dims result;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (!reduced[axis] || problem.params.at("keepdims").boolean()) {
            result.push_back(reduced[axis] ? 1 : shape[axis]);
        }
    }
    return result.empty() ? Dims{1} : result;
}

class Reduce final : public Operator {
public:
    std::string name() const override { return "reduce"; }
    std::vector<DType> dtypes() const override { return float_dtypes(); }
    std::vector<std::string> tensor_names(const Value& /*keys*/) const override { return {"src", "dst"}; }
    void reference(const ReferenceJob& job) const override { reduce::reference(job); }
    Dims output_shape(const Problem& problem) const override { return reduced_shape(problem); }
    double flops(const Problem& problem) const override { return static_cast<double>(problem.tensors[0].count()); }

    const std::vector<Key>& keys() const override {
        static const std::vector<Key> keys{
            {.name = "fn", .kind = KeyKind::choice, .words = function_words(), .known_as = {"function", "alg", "mode"}},
            shape_key(),
            {.name = "axes",
             .kind = KeyKind::axes,
             .words = {"all"},
             .optional = true,
             .known_as = {"axis", "dim", "dims"}},
            {.name = "keepdims", .kind = KeyKind::boolean, .fallback = true, .known_as = {"keepdim", "keep_dims"}},
        };
        return keys;
    }

    void resolve(Value& keys) const override {
        Value* given = keys.find("axes");
        if (given == nullptr || given->is_word("all")) {
            keys.erase("axes");
            return;
        }
        const int64_t rank = std::ssize(keys.at("shape").list());
        for (Value& axis : given->list()) {
            resolve_axis(axis, rank);
        }
        Dims axes = given->integers();
        std::sort(axes.begin(), axes.end());
        *given = axes;
        Dims every_axis(rank);
        std::iota(every_axis.begin(), every_axis.end(), 0);
        if (axes.empty() || axes == every_axis) {  // ONNX reads an empty list as every axis.
            keys.erase("axes");
        }
    }

    Problem describe(const Value& keys, DType dtype) const override {
        Problem problem;
        problem.op = name();
        const TensorDesc source = TensorDesc::dense("src", Role::input, dtype, keys.at("shape").integers());
        const Dims axes = keys.has("axes") ? keys.at("axes").integers() : Dims{};
        for (const int64_t axis : axes) {
            require_axis(axis, source);
            require(std::count(axes.begin(), axes.end(), axis) == 1, "axes [{}] repeats axis {}", join(axes), axis);
        }
        problem.params.set("fn", keys.at("fn")).set("keepdims", keys.at("keepdims"));
        for (int axis = 0; axis < max_rank; ++axis) {
            const bool named = std::find(axes.begin(), axes.end(), axis) != axes.end();
            problem.params.set(fmt::format("reduce{}", axis), named || (axes.empty() && axis < source.rank()));
        }
        problem.tensors = {source};
        problem.tensors.push_back(TensorDesc::dense("dst", Role::output, dtype, reduced_shape(problem)));
        return problem;
    }

    DataRecipes data_recipes(const Problem& problem, DType accumulator) const override {
        const Function function = function_of(problem);
        const int64_t terms = problem.tensors[0].count() / problem.output().count();
        const std::vector<bool> reduced = reduced_axes(problem);
        const auto last_axis = static_cast<int>(reduced.rend() - std::find(reduced.rbegin(), reduced.rend(), true)) - 1;
        return function == Function::max || function == Function::min
                   ? extremum_recipes(problem.dtype(), function == Function::min, last_axis)
                   : sum_recipes(problem.dtype(), terms, function == Function::mean, accumulator);
    }

    std::string title(const Problem& problem) const override {
        const std::vector<bool> reduced = reduced_axes(problem);
        Dims axes;
        for (int64_t axis = 0; axis < std::ssize(reduced); ++axis) {
            if (reduced[axis]) {
                axes.push_back(axis);
            }
        }
        return fmt::format("{} {} over [{}] -> {}", problem.params.at("fn").text(),
                           format_shape(problem.tensors[0].shape), join(axes, ","),
                           format_shape(problem.output().shape));
    }

    std::vector<std::string> real_layers() const override {
        return {"fn: mean, shape: [[1, 2048, 7, 7], [2, 96, 56, 56]], axes: [[2, 3], [0, 2, 3], [1]]",
                "fn: mean, shape: [[1, 197, 768], [1, 16, 4096], [4, 1, 32000]], axes: [[2], [1]]"};
    }

    Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) const override {
        const int rank = random_rank(random);
        const int64_t certain = random.chance(0.35) ? rank - 1 : random.between(0, rank - 1);
        const double share = random.pick({0.0, 0.0, 0.0, 0.3, 0.5, 0.5, 1.0});
        Dims axes;
        for (int axis = 0; axis < rank; ++axis) {
            if (random.chance(share) || axis == certain) {
                axes.push_back(axis);
            }
        }
        return Value::mapping({{"fn", random.pick(function_words())},
                               {"shape", random_shape(random, rank, max_steps / 3)},
                               {"axes", axes},
                               {"keepdims", random.chance(0.6)}});
    }

    std::vector<Value> simplify(const Value& keys) const override {
        const Dims shape = keys.at("shape").integers();
        const Dims axes = keys.has("axes") ? keys.at("axes").integers() : Dims{};
        std::vector<Value> simpler;
        for (int64_t dropped = 0; shape.size() > 1 && dropped < std::ssize(shape); ++dropped) {
            Dims rest;
            for (const int64_t axis : axes) {
                if (axis != dropped) {
                    rest.push_back(axis > dropped ? axis - 1 : axis);
                }
            }
            if (axes.empty()) {
                simpler.emplace_back(keys).set("shape", without_axis(shape, dropped));
            } else if (!rest.empty()) {
                simpler.emplace_back(keys).set("shape", without_axis(shape, dropped)).set("axes", rest);
            }
        }
        return simpler;
    }
};

}  // namespace

Function function_of(const Problem& problem) {
    return static_cast<Function>(word_index(problem.params.at("fn"), function_words()));
}

std::vector<bool> reduced_axes(const Problem& problem) {
    std::vector<bool> reduced(problem.tensor("src").shape.size());
    for (size_t axis = 0; axis < reduced.size(); ++axis) {
        reduced[axis] = problem.params.at(fmt::format("reduce{}", axis)).boolean();
    }
    return reduced;
}

const Operator& spec() {
    static const Reduce op;
    return op;
}

}  // namespace aclbench::reduce
