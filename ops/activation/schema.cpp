#include <algorithm>
#include <cmath>

#include "op/shape_random.h"
#include "ops/activation/activation.h"
#include "ops/spec/keys.h"
#include "ops/spec/quantization.h"
#include "ops/spec/wide_data.h"

namespace aclbench::activation {
namespace {

constexpr double default_alpha = 0.01;

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"relu", "relu6", "leaky_relu", "sigmoid", "tanh", "gelu", "hard_swish"};
    return words;
}

class Activation final : public Operator {
public:
    std::string name() const override { return "activation"; }
    std::vector<DType> dtypes() const override { return float_and_quantized_dtypes(); }
    std::vector<std::string> tensor_names(const Value& /*keys*/) const override { return {"src", "dst"}; }
    bool can_run_in_place() const override { return true; }
    void reference(const ReferenceJob& job) const override { activation::reference(job); }
    double flops(const Problem& problem) const override { return static_cast<double>(problem.output().count()); }

    const std::vector<Key>& keys() const override {
        static const std::vector<Key> keys{
            {.name = "fn",
             .kind = KeyKind::choice,
             .words = function_words(),
             .known_as = {"function", "activation", "alg", "mode"}},
            shape_key(),
            {.name = "alpha",
             .kind = KeyKind::real,
             .fallback = default_alpha,
             .known_as = {"negative_slope", "slope"}},
        };
        return keys;
    }

    void resolve(Value& keys) const override {
        if (!keys.at("fn").is_word("leaky_relu")) {
            keys.set("alpha", default_alpha);
        }
    }

    Problem describe(const Value& keys, DType dtype) const override {
        const Dims shape = keys.at("shape").integers();
        Problem problem;
        problem.op = name();
        problem.tensors = {TensorDesc::dense("src", Role::input, dtype, shape),
                           TensorDesc::dense("dst", Role::output, dtype, shape)};
        const double alpha = keys.at("alpha").real();
        require(std::fabs(alpha) <= highest_value(DType::f32), "alpha is {}, but must be a finite f32", alpha);
        problem.params.set("fn", keys.at("fn")).set("alpha", alpha);
        set_requantization(problem, 0);
        return problem;
    }

    Dims output_shape(const Problem& problem) const override {
        require(is_float(problem.dtype()) || function_of(problem) <= Function::leaky_relu,
                "fn {} is not defined for {}; quantized types take relu, relu6 and leaky_relu",
                problem.params.at("fn").text(), dtype_name(problem.dtype()));
        std::for_each(problem.tensors.begin(), problem.tensors.end(), require_per_tensor_quantization);
        return problem.tensor("src").shape;
    }

    void quantize(Problem& problem, Random& random) const override {
        TensorDesc& source = problem.tensors[0];
        TensorDesc& result = problem.tensors[1];
        // Coarse enough that inputs pass 6.
        quantize_if_unset(source, 0.08 + 0.03 * random.unit(), random);
        const RealRange input = real_range(source);
        const Function function = function_of(problem);
        const double leak = function == Function::leaky_relu ? input.low * alpha_of(problem) : 0;
        const double high = function == Function::relu6 ? 7 : std::max({0.95 * input.high, leak, 0.1 * -input.low});
        if (result.quant.scales.empty() && random.chance(0.3)) {
            result.quant = source.quant;
        }
        // Room below 0 shows an output that is clamped to the type's limit and not to the zero point.
        quantize_to_hold(result, {std::min(leak, -high / 8), high}, random);
        set_requantization(problem, double{source.quant.scale()} / result.quant.scale());
    }

    DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) const override {
        using Kind = Distribution::Kind;
        if (is_quantized(problem.dtype())) {
            return {{{"full-range", {full_range(problem.dtype())}}}};
        }
        const double huge = 60000 / std::max(1.0, std::fabs(double{alpha_of(problem)}));
        auto [lowest, highest] = wide_exponents(problem.dtype());
        if (const double alpha = std::fabs(alpha_of(problem)); alpha > 0 && problem.dtype() != DType::f16) {
            lowest = std::clamp(-120.0 - std::ilogb(alpha), lowest, 0.0);
            highest = std::clamp(120.0 - std::ilogb(alpha), 4.0, highest);
        }
        // An unguarded exp(x) overflows at 88, and exp(2x) at 44.
        return {{{"normal", {{Kind::normal, 0, 2}}},
                 {"large", {{Kind::either_sign, 5, 120}}},
                 {"wide", {{Kind::uniform, -10, 10}}},
                 {"huge", {{Kind::either_sign, huge / 100, huge}}}},
                {{"mixed-scale", {any_scale(lowest, highest)}, {.needs_f32_range = true}},
                 {"near-limit", {any_scale(highest - 3, highest)}, {.needs_f32_range = true}}}};
    }

    std::string title(const Problem& problem) const override {
        const bool leaky = function_of(problem) == Function::leaky_relu;
        return fmt::format("{}{} {}", problem.params.at("fn").text(),
                           leaky ? fmt::format("({})", alpha_of(problem)) : "", format_shape(problem.tensors[0].shape));
    }

    std::vector<std::string> real_layers() const override {
        return {"fn: relu, shape: [[1, 64, 112, 112], [1, 96, 28, 28], [1, 197, 3072], [1, 1, 11008], [32, 1280]]"};
    }

    Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) const override {
        const std::string& function = function_words()[random.between(0, is_float(dtype) ? 6 : 2)];
        Value keys =
            Value::mapping({{"fn", function}, {"shape", random_shape(random, random_rank(random), max_steps / 8)}});
        // A slope above 1 or below 0 breaks max(x, alpha * x).
        keys.set("alpha",
                 function == "leaky_relu" ? random.pick({0.01, 0.1, 0.2, 0.3, 0.0, 1.5, -0.4}) : default_alpha);
        return keys;
    }

    std::vector<Value> simplify(const Value& keys) const override {
        const Dims shape = keys.at("shape").integers();
        std::vector<Value> simpler;
        for (int64_t axis = 0; shape.size() > 1 && axis < std::ssize(shape); ++axis) {
            simpler.emplace_back(keys).set("shape", without_axis(shape, axis));
        }
        return simpler;
    }
};

}  // namespace

Function function_of(const Problem& problem) {
    return static_cast<Function>(word_index(problem.params.at("fn"), function_words()));
}

float alpha_of(const Problem& problem) {
    return static_cast<float>(problem.params.at("alpha").real());
}

MapConstants constants_of(const Problem& problem) {
    const TensorDesc& dst = problem.output();
    const Function function = function_of(problem);
    const float limit = function == Function::relu6 ? usable_factor(6.0 / dst.quant.scale()) : INFINITY;
    return {.a = byte_coding(problem.tensors[0], scale_ratio(problem.tensors[0], dst)),
            .dst = byte_coding(dst),
            .function = static_cast<uint32_t>(function),
            .parameter = function == Function::leaky_relu ? alpha_of(problem) : limit};
}

const Operator& spec() {
    static const Activation op;
    return op;
}

}  // namespace aclbench::activation
