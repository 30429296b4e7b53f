#include <algorithm>

#include "base/status.h"
#include "ops/matmul/matmul.h"
#include "ops/spec/keys.h"
#include "ops/spec/products.h"

namespace aclbench::matmul {
namespace {

std::vector<Dims> input_shapes(const Value& keys) {
    const auto matrices = [&](const char* rows, const char* columns, const char* transposed) {
        const bool swaps = keys.at(transposed).boolean();
        return Dims{keys.at("batch").integer(), keys.at(swaps ? columns : rows).integer(),
                    keys.at(swaps ? rows : columns).integer()};
    };
    return {matrices("m", "k", "transpose_a"), matrices("k", "n", "transpose_b"), {keys.at("n").integer()}};
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const Geometry g = geometry(problem);
    return {{g.batch, g.m, g.n}};
}

std::vector<Dims> independent_axes(const Problem& problem) {
    const Geometry g = geometry(problem);
    std::vector<Dims> cuts{{0, 0, -1, 0}, {g.transpose_a ? 2 : 1, -1, -1, 1}, {-1, g.transpose_b ? 1 : 2, 0, 2}};
    for (Dims& cut : cuts) {
        cut.erase(cut.begin() + 2, cut.begin() + (g.has_bias ? 2 : 3));
    }
    return cuts;
}

std::string title(const Problem& problem) {
    const Geometry g = geometry(problem);
    return fmt::format("{}m {} n {} k {}{}{}{}{}", g.batch != 1 ? fmt::format("{} of ", g.batch) : "", g.m, g.n, g.k,
                       g.has_bias ? " +bias" : "", g.transpose_a ? ", a transposed" : "",
                       g.transpose_b ? ", b transposed" : "", g.constant_b ? ", b constant" : "");
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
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
            sizes = random.full_shape(3, budget);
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

}  // namespace

Geometry geometry(const Problem& problem) {
    const Dims& a = problem.tensors[0].shape;
    const bool transpose_a = problem.flag("transpose_a");
    const bool transpose_b = problem.flag("transpose_b");
    return {.batch = a[0],
            .m = a[transpose_a ? 2 : 1],
            .n = problem.tensors[1].shape[transpose_b ? 1 : 2],
            .k = a[transpose_a ? 1 : 2],
            .transpose_a = transpose_a,
            .transpose_b = transpose_b,
            .has_bias = problem.flag("has_bias"),
            .constant_b = problem.flag("constant_b")};
}

Operator schema() {
    return {.name = "matmul",
            .known_as = {"gemm", "gemv", "linear", "dense", "fullyconnected", "mulmat"},
            .keys = {{.name = "m", .minimum = 0},
                     {.name = "n", .minimum = 0},
                     {.name = "k", .minimum = 0},
                     {.name = "batch", .fallback = 1, .minimum = 0, .known_as = {"batch_size", "batch_count"}},
                     flag_key("transpose_a", {"transa", "trans_a"}),
                     flag_key("transpose_b", {"transb", "trans_b"}),
                     bias_key(),
                     {.name = "constant_b", .kind = KeyKind::boolean, .fallback = false, .affects_values = false}},
            .tensors = {{"a"}, {.name = "b", .constant_if = "constant_b"}, bias_tensor(), {"dst", Role::output}},
            .dtypes = float_and_quantized_dtypes(),
            .mixing = Mixing::own_rules,
            .common_mixes = product_mixes(),
            .is_product = true,
            .axis_names = {"matrix", "row", "column"},
            .real_layers = {"m: [1, 128, 197], n: [768, 3072], k: 768", "m: [1, 16], n: [4096, 11008], k: 4096",
                            "m: [1, 32], n: 1000, k: [1280, 2048]", "m: 1, n: 50257, k: 768",
                            "m: [128, 197], n: [128, 197], k: 64, batch: 12", "m: 1, n: 128, k: 2048, batch: 32"},
            .reference = {.compute = reference, .independent_axes = independent_axes},
            .input_shapes = input_shapes,
            .output_shapes = output_shapes,
            .rules = [](const Problem& problem) { require_product_operands(problem, false); },
            .quantize = [](Problem& problem,
                           Random& random) { quantize_products(problem, problem.integer("k"), false, random); },
            .data_recipes =
                [](const Problem& problem, DType accumulator) {
                    return product_recipes(problem, problem.integer("k"), false, accumulator);
                },
            .flops =
                [](const Problem& problem) {
                    return flops_per_output(2 * static_cast<double>(geometry(problem).k))(problem);
                },
            .title = title,
            .generate = generate};
}

}  // namespace aclbench::matmul
