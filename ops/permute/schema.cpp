#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "op/shape_random.h"
#include "ops/permute/permute.h"

namespace aclbench::permute {
namespace {

Dims permuted(const Dims& shape, const Dims& perm) {
    require(perm.size() == shape.size(), "perm [{}] has {} axes, but src has rank {}", join(perm), perm.size(),
            shape.size());
    Dims result;
    for (const int64_t axis : perm) {
        require(axis >= 0 && axis < std::ssize(shape), "perm [{}] names axis {}, but src has axes 0 to {}", join(perm),
                axis, shape.size() - 1);
        require(std::count(perm.begin(), perm.end(), axis) == 1, "perm [{}] is no permutation: it repeats axis {}",
                join(perm), axis);
        result.push_back(shape[axis]);
    }
    return result;
}

class Permute final : public Operator {
public:
    std::string name() const override { return "permute"; }
    std::vector<std::string> known_as() const override { return {"transpose"}; }
    std::vector<DType> dtypes() const override { return all_dtypes(); }
    std::vector<std::string> tensor_names(const Value& /*keys*/) const override { return {"src", "dst"}; }
    bool moves_data() const override { return true; }
    void reference(const ReferenceJob& job) const override { permute::reference(job); }

    const std::vector<Key>& keys() const override {
        static const std::vector<Key> keys{
            {.name = "shape", .kind = KeyKind::shape},
            {.name = "perm", .kind = KeyKind::permutation, .known_as = {"axes", "dims", "order", "permutation"}},
        };
        return keys;
    }

    void resolve(Value& keys) const override {
        const int64_t rank = std::ssize(keys.at("shape").list());
        for (Value& axis : keys.find("perm")->list()) {
            if (axis.integer() < 0 && axis.integer() >= -rank) {
                axis = axis.integer() + rank;
            }
        }
    }

    Problem describe(const Value& keys, DType dtype) const override {
        const Dims shape = keys.at("shape").integers();
        const Dims perm = keys.at("perm").integers();
        Problem problem;
        problem.op = name();
        problem.tensors = {TensorDesc::dense("src", Role::input, dtype, shape),
                           TensorDesc::dense("dst", Role::output, dtype, permuted(shape, perm))};
        // Axes past the rank stay in place, so a kernel written for rank 4 can read perm3 in any case.
        for (int axis = 0; axis < max_rank; ++axis) {
            problem.params.set(fmt::format("perm{}", axis), axis < std::ssize(perm) ? perm[axis] : axis);
        }
        return problem;
    }

    Dims output_shape(const Problem& problem) const override {
        return permuted(problem.tensor("src").shape, permutation(problem));
    }

    std::string title(const Problem& problem) const override {
        return fmt::format("{} by [{}]", format_shape(problem.tensors[0].shape), join(permutation(problem), ","));
    }

    std::vector<std::string> real_layers() const override {
        return {"shape: [[1, 3, 224, 224], [1, 64, 56, 56]], perm: [[0, 2, 3, 1], [0, 3, 1, 2]]",
                "shape: [[1, 197, 12, 64], [2, 128, 32, 128]], perm: [[0, 2, 1, 3], [0, 2, 3, 1]]",
                "shape: [1, 2, 58, 28, 28], perm: [0, 2, 1, 3, 4]",
                "shape: [1, 8, 7, 8, 7, 96], perm: [0, 1, 3, 2, 4, 5]",
                "shape: [1, 3, 2, 2, 64, 64], perm: [0, 1, 4, 2, 5, 3]",
                "shape: [768, 3072], perm: [1, 0]"};
    }

    Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) const override {
        const int rank = random.extents() == ShapeRandom::Extents::independent
                             ? random.pick({1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6})
                             : random.pick({2, 2, 2, 3, 3, 4});
        Dims perm;
        for (int axis = 0; axis < rank; ++axis) {
            perm.insert(perm.begin() + random.between(0, axis), axis);
        }
        return Value::mapping({{"shape", random.shape(rank, max_steps / 4)}, {"perm", perm}});
    }

    std::vector<Value> simplify(const Value& keys) const override {
        const Dims shape = keys.at("shape").integers();
        const Dims perm = keys.at("perm").integers();
        std::vector<Value> simpler;
        for (int64_t dropped = 0; shape.size() > 1 && dropped < std::ssize(shape); ++dropped) {
            Dims shorter = shape;
            shorter.erase(shorter.begin() + dropped);
            Dims rest;
            for (const int64_t axis : perm) {
                if (axis != dropped) {
                    rest.push_back(axis > dropped ? axis - 1 : axis);
                }
            }
            simpler.push_back(Value::mapping({{"shape", shorter}, {"perm", rest}}));
        }
        if (!std::is_sorted(perm.begin(), perm.end())) {
            Dims identity(perm.size());
            std::iota(identity.begin(), identity.end(), 0);
            simpler.push_back(Value::mapping({{"shape", shape}, {"perm", identity}}));
        }
        return simpler;
    }
};

}  // namespace

Dims permutation(const Problem& problem) {
    Dims perm(problem.tensor("src").shape.size());
    for (size_t axis = 0; axis < perm.size(); ++axis) {
        perm[axis] = problem.integer(fmt::format("perm{}", axis));
    }
    return perm;
}

const Operator& spec() {
    static const Permute op;
    return op;
}

}  // namespace aclbench::permute
