#include <algorithm>

#include "op/shape_random.h"
#include "ops/binary/binary.h"
#include "ops/spec/keys.h"
#include "ops/spec/quantization.h"
#include "ops/spec/wide_data.h"

namespace aclbench::binary {
namespace {

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"add", "sub", "mul", "div", "min", "max"};
    return words;
}

Dims with_rank(Dims shape, size_t rank) {
    shape.insert(shape.begin(), std::max(rank, shape.size()) - shape.size(), 1);
    return shape;
}

Dims broadcast_shape(const Dims& a, const Dims& b) {
    Dims result = with_rank(a, b.size());
    const Dims other = with_rank(b, a.size());
    for (size_t axis = 0; axis < result.size(); ++axis) {
        if (result[axis] != other[axis] && result[axis] != 1 && other[axis] != 1) {
            throw Refusal(fmt::format("shapes {} and {} do not broadcast: extents {} and {} differ, and neither is 1",
                                      format_shape(a), format_shape(b), result[axis], other[axis]));
        }
        result[axis] = std::max(result[axis], other[axis]);
    }
    return result;
}

/// Turns some axes into ones, and may drop the leading ones.
Dims randomly_repeated(Dims shape, ShapeRandom& random) {
    const double share = random.pick({0.3, 0.5, 0.7, 1.0});
    for (int64_t& extent : shape) {
        extent = random.chance(share) ? 1 : extent;
    }
    while (shape.size() > 1 && shape.front() == 1 && random.chance(0.7)) {
        shape.erase(shape.begin());
    }
    return shape;
}

std::vector<DataRecipe> wide_recipes(Function function, DType dtype) {
    const auto [tiny, huge] = wide_exponents(dtype);
    // A product's exponent is the sum of its factors'. In f16 it may pass the type's range, but never f32's.
    const double share = dtype == DType::f16 ? 1 : 0.5;
    const bool scales = function == Function::mul || function == Function::div;
    const Distribution anything = scales ? any_scale(share * tiny, share * huge) : any_scale(tiny, huge);
    const Distribution smallest = any_scale(tiny, tiny + 4);
    const Distribution largest = any_scale(huge - 2, huge);
    const bool product = function == Function::mul;
    std::vector<DataRecipe> recipes{{"mixed-scale", {anything, anything}},
                                    {"tiny", {smallest, product ? largest : smallest}},
                                    {"huge", {largest, product ? any_scale(-2, 2) : largest}}};
    if (function == Function::max || function == Function::min) {
        const Distribution hidden = masked(dtype, -1, function == Function::max ? 1 : -1);
        recipes.push_back({"masked", {hidden, hidden}});
    }
    return recipes;
}

class Binary final : public Operator {
public:
    std::string name() const override { return "binary"; }
    std::vector<DType> dtypes() const override { return float_and_quantized_dtypes(); }
    std::vector<std::string> tensor_names(const Value& /*keys*/) const override { return {"a", "b", "dst"}; }
    bool can_run_in_place() const override { return true; }
    void reference(const ReferenceJob& job) const override { binary::reference(job); }
    double flops(const Problem& problem) const override { return static_cast<double>(problem.output().count()); }

    const std::vector<Key>& keys() const override {
        static const std::vector<Key> keys{
            {.name = "fn", .kind = KeyKind::choice, .words = function_words(), .known_as = {"function", "alg", "mode"}},
            {.name = "shape", .kind = KeyKind::shape, .known_as = {"shape_a"}},
            {.name = "shape_b", .kind = KeyKind::shape, .optional = true},
        };
        return keys;
    }

    void resolve(Value& keys) const override {
        if (keys.has("shape_b") && keys.at("shape_b") == keys.at("shape")) {
            keys.erase("shape_b");
        }
    }

    Problem describe(const Value& keys, DType dtype) const override {
        const Dims a = keys.at("shape").integers();
        const Dims b = keys.has("shape_b") ? keys.at("shape_b").integers() : a;
        Problem problem;
        problem.op = name();
        problem.tensors = {TensorDesc::dense("a", Role::input, dtype, a), TensorDesc::dense("b", Role::input, dtype, b),
                           TensorDesc::dense("dst", Role::output, dtype, broadcast_shape(a, b))};
        problem.params.set("fn", keys.at("fn"));
        set_requantization(problem, 0);
        return problem;
    }

    Dims output_shape(const Problem& problem) const override {
        const Function function = function_of(problem);
        require(is_float(problem.dtype()) || function == Function::add || function == Function::mul,
                "fn {} is not defined for {}; quantized types take add and mul", problem.params.at("fn").text(),
                dtype_name(problem.dtype()));
        require_dtype(problem.tensor("b"), problem.dtype());
        std::for_each(problem.tensors.begin(), problem.tensors.end(), require_per_tensor_quantization);
        return broadcast_shape(problem.tensor("a").shape, problem.tensor("b").shape);
    }

    void quantize(Problem& problem, Random& random) const override {
        TensorDesc& a = problem.tensors[0];
        TensorDesc& b = problem.tensors[1];
        TensorDesc& result = problem.tensors[2];
        quantize_if_unset(a, random);
        quantize_if_unset(b, random);
        const RealRange x = real_range(a);
        const RealRange y = real_range(b);
        const bool product = function_of(problem) == Function::mul;
        // A little short of the whole range, so that a few outputs saturate.
        quantize_to_hold(result,
                         product ? RealRange{0.7 * std::min(x.low * y.high, x.high * y.low),
                                             0.7 * std::max(x.low * y.low, x.high * y.high)}
                                 : RealRange{0.85 * (x.low + y.low), 0.85 * (x.high + y.high)},
                         random);
        set_requantization(problem, double{a.quant.scale()} * (product ? b.quant.scale() : 1) / result.quant.scale());
    }

    DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) const override {
        using Kind = Distribution::Kind;
        const DType dtype = problem.dtype();
        const double high = highest_value(dtype);
        if (is_quantized(dtype)) {
            const Distribution whole = full_range(dtype);
            return {{{"full-range", {whole, whole}}, {"extreme", {{Kind::integers, high - 3, high}, whole}}}};
        }
        const Function function = function_of(problem);
        const Distribution normal{Kind::normal, 0, 1};
        const Distribution moderate{Kind::either_sign, 0.25, 4};
        const Distribution whole{Kind::nonzero, -11, 11};
        const Distribution large{Kind::either_sign, high / 64, high / 8};
        const bool scales = function == Function::mul || function == Function::div;
        return {{{"normal", {normal, function == Function::div ? moderate : normal}},
                 {"small-integer", {whole, whole}, {.exact_bits = function == Function::div ? 0 : 24}},
                 {"large", {large, scales ? moderate : large}}},
                wide_recipes(function, dtype)};
    }

    std::string title(const Problem& problem) const override {
        const Dims& a = problem.tensors[0].shape;
        const Dims& b = problem.tensors[1].shape;
        return fmt::format("{} {}{}", problem.params.at("fn").text(), format_shape(a),
                           a == b ? "" : " with " + format_shape(b));
    }

    std::vector<std::string> real_layers() const override {
        return {"fn: add, shape: [[1, 256, 56, 56], [1, 197, 768]]",
                "fn: mul, shape: [1, 96, 28, 28], shape_b: [[1, 96, 1, 1], [1]]",
                "fn: add, shape: [2, 197, 768], shape_b: [[768], [2, 197, 1]]",
                "fn: add, shape: [2, 12, 128, 128], shape_b: [[2, 1, 1, 128], [1, 1, 128, 128]]"};
    }

    Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) const override {
        const std::string function = is_float(dtype) ? random.pick(function_words()) : random.pick({"add", "mul"});
        if (random.chance(0.1)) {
            // Columns against rows, as in an outer product.
            const Dims sides = random.shape(2, max_steps / 6);
            const int64_t columns = random.chance(0.5) ? sides[1] : std::min(sides[0], sides[1]);
            const int64_t rows = columns == std::min(sides[0], sides[1]) ? columns : sides[0];
            const bool flipped = random.chance(0.5);
            return Value::mapping({{"fn", function},
                                   {flipped ? "shape_b" : "shape", Dims{rows, 1}},
                                   {flipped ? "shape" : "shape_b", Dims{1, columns}}});
        }
        const Dims shape = random_shape(random, random_rank(random), max_steps / 6);
        const double roll = random.unit();
        return Value::mapping({{"fn", function},
                               {"shape", roll > 0.78 ? randomly_repeated(shape, random) : shape},
                               {"shape_b", roll > 0.4 && roll < 0.9 ? randomly_repeated(shape, random) : shape}});
    }

    std::vector<Value> simplify(const Value& keys) const override {
        const Dims given = keys.at("shape").integers();
        const Dims b = with_rank(keys.has("shape_b") ? keys.at("shape_b").integers() : given, given.size());
        const Dims a = with_rank(given, b.size());
        std::vector<Value> simpler;
        const auto offer = [&](const Dims& new_a, const Dims& new_b) {
            simpler.push_back(Value::mapping({{"fn", keys.at("fn")}, {"shape", new_a}, {"shape_b", new_b}}));
        };
        for (int64_t axis = 0; axis < std::ssize(a); ++axis) {
            if (a.size() > 1) {
                offer(without_axis(a, axis), without_axis(b, axis));
            }
            for (const int64_t extent : {int64_t{2}, a[axis] / 2, a[axis] - 1}) {
                if (a[axis] == b[axis] && extent >= 1 && extent < a[axis]) {
                    Dims new_a = a;
                    Dims new_b = b;
                    new_a[axis] = new_b[axis] = extent;
                    offer(new_a, new_b);
                }
            }
        }
        return simpler;
    }
};

}  // namespace

Function function_of(const Problem& problem) {
    return static_cast<Function>(word_index(problem.params.at("fn"), function_words()));
}

MapConstants constants_of(const Problem& problem) {
    const TensorDesc& a = problem.tensors[0];
    const TensorDesc& b = problem.tensors[1];
    const TensorDesc& dst = problem.output();
    const Function function = function_of(problem);
    const bool product = function == Function::mul;
    const double a_factor = scale_ratio(a, dst) * (product ? b.quant.scale() : 1);
    const double b_factor = product ? 1 : scale_ratio(b, dst);
    // Terms that cancel must each be known to a fraction of the output's step.
    require(std::min(a_factor, b_factor) <= 4096, "the scales of a and b are both over 4096 times that of dst");
    return {byte_coding(a, a_factor), byte_coding(b, b_factor), byte_coding(dst), static_cast<uint32_t>(function)};
}

const Operator& spec() {
    static const Binary op;
    return op;
}

}  // namespace aclbench::binary
