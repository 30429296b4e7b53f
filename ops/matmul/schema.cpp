#include <algorithm>

#include "op/shape_random.h"
#include "ops/matmul/matmul.h"
#include "ops/spec/keys.h"
#include "ops/spec/products.h"
#include "ops/spec/quantization.h"

namespace aclbench::matmul {
namespace {

Dims shape_of_a(const Geometry& g) {
    return g.transpose_a ? Dims{g.batch, g.k, g.m} : Dims{g.batch, g.m, g.k};
}

Dims shape_of_b(const Geometry& g) {
    return g.transpose_b ? Dims{g.batch, g.n, g.k} : Dims{g.batch, g.k, g.n};
}

class Matmul final : public Operator {
public:
    std::string name() const override { return "matmul"; }
    std::vector<std::string> known_as() const override { return {"gemm", "gemv", "linear", "dense", "fullyconnected"}; }
    std::vector<DType> dtypes() const override { return float_and_quantized_dtypes(); }
    std::vector<std::string> tensor_names(const Value& /*keys*/) const override { return {"a", "b", "bias", "dst"}; }
    void reference(const ReferenceJob& job) const override { matmul::reference(job); }

    const std::vector<Key>& keys() const override {
        static const std::vector<Key> keys{
            {.name = "m"},
            {.name = "n"},
            {.name = "k"},
            {.name = "batch", .fallback = 1, .known_as = {"batch_size", "batch_count"}},
            flag_key("transpose_a", {"transa", "trans_a"}),
            flag_key("transpose_b", {"transb", "trans_b"}),
            flag_key("bias", {"has_bias", "use_bias"}),
            {.name = "constant_b", .kind = KeyKind::boolean, .fallback = false, .affects_values = false},
        };
        return keys;
    }

    Problem describe(const Value& keys, DType dtype) const override {
        Problem problem;
        problem.op = name();
        for (const char* key : {"m", "n", "k", "batch", "transpose_a", "transpose_b", "constant_b"}) {
            problem.params.set(key, keys.at(key));
        }
        problem.params.set("has_bias", keys.at("bias"));
        set_requantization(problem, 0);

        const Geometry g = geometry(problem);
        problem.tensors = {TensorDesc::dense("a", Role::input, dtype, shape_of_a(g)),
                           TensorDesc::dense("b", g.constant_b ? Role::constant : Role::input, dtype, shape_of_b(g))};
        if (g.has_bias) {
            problem.tensors.push_back(TensorDesc::dense("bias", Role::constant, bias_dtype(dtype), {g.n}));
        }
        problem.tensors.push_back(TensorDesc::dense("dst", Role::output, dtype, {g.batch, g.m, g.n}));
        return problem;
    }

    Dims output_shape(const Problem& problem) const override {
        const Geometry g = geometry(problem);
        require_shape(problem.tensor("a"), shape_of_a(g));
        require_shape(problem.tensor("b"), shape_of_b(g));
        require_product_operands(problem, g.n, false);
        return {g.batch, g.m, g.n};
    }

    void quantize(Problem& problem, Random& random) const override {
        quantize_products(problem, problem.integer("k"), false, random);
    }

    DataRecipes data_recipes(const Problem& problem, DType accumulator) const override {
        return product_recipes(problem, problem.integer("k"), false, accumulator);
    }

    double flops(const Problem& problem) const override {
        return 2 * static_cast<double>(problem.output().count()) * static_cast<double>(problem.integer("k"));
    }

    std::string title(const Problem& problem) const override {
        const Geometry g = geometry(problem);
        return fmt::format("{}m {} n {} k {}{}{}{}{}", g.batch > 1 ? fmt::format("{} of ", g.batch) : "", g.m, g.n, g.k,
                           g.has_bias ? " +bias" : "", g.transpose_a ? ", a transposed" : "",
                           g.transpose_b ? ", b transposed" : "", g.constant_b ? ", b constant" : "");
    }

    std::vector<std::string> axis_names(const Problem& /*problem*/) const override {
        return {"matrix", "row", "column"};
    }

    std::vector<std::string> real_layers() const override {
        return {"m: [1, 128, 197], n: [768, 3072], k: 768",       "m: [1, 16], n: [4096, 11008], k: 4096",
                "m: [1, 32], n: 1000, k: [1280, 2048]",           "m: 1, n: 50257, k: 768",
                "m: [128, 197], n: [128, 197], k: 64, batch: 12", "m: 1, n: 128, k: 2048, batch: 32"};
    }

    Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) const override {
        const bool spends_on_sizes = random.extents() == ShapeRandom::Extents::large;
        const int64_t batch = spends_on_sizes ? 1 : random.pick<int64_t>({1, 1, 1, 1, 2, 3, random.between(2, 9)});
        const int64_t budget = std::max<int64_t>(max_steps / batch, 16);
        // Longer sums are among the hunt's long axes.
        constexpr int64_t longest_sum = 32'000;
        Dims sizes;
        if (random.extents() == ShapeRandom::Extents::independent && random.chance(0.08)) {
            const int64_t k = std::min(budget / 8, longest_sum);
            sizes = {random.between(1, 3), random.between(1, 3), random.between((k + 1) / 2, k)};
        } else {
            do {
                sizes = random_shape(random, 3, budget);
            } while (sizes[2] > longest_sum ||
                     sizes[0] * sizes[1] + (sizes[0] + sizes[1]) * sizes[2] > std::max<int64_t>(budget / 2, 64));
        }
        return Value::mapping({{"m", sizes[0]},
                               {"n", sizes[1]},
                               {"k", sizes[2]},
                               {"batch", batch},
                               {"transpose_a", random.chance(0.3)},
                               {"transpose_b", random.chance(0.4)},
                               {"bias", random.chance(0.4)},
                               {"constant_b", random.chance(0.4)}});
    }
};

}  // namespace

Geometry geometry(const Problem& problem) {
    const Value& params = problem.params;
    return {.batch = problem.integer("batch"),
            .m = problem.integer("m"),
            .n = problem.integer("n"),
            .k = problem.integer("k"),
            .transpose_a = params.at("transpose_a").boolean(),
            .transpose_b = params.at("transpose_b").boolean(),
            .has_bias = params.at("has_bias").boolean(),
            .constant_b = params.at("constant_b").boolean()};
}

const Operator& spec() {
    static const Matmul op;
    return op;
}

}  // namespace aclbench::matmul
