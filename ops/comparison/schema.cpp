#include "ops/comparison/comparison.h"
#include "ops/spec/elementwise.h"
#include "ops/spec/integers.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"

namespace aclbench::comparison {
namespace {

const std::vector<std::string>& function_words() {
    static const std::vector<std::string> words{"equal",         "not_equal", "less",
                                                "less_or_equal", "greater",   "greater_or_equal"};
    return words;
}

template <class Input>
void compare_each(const ReferenceJob& job, const Input& first, const Input& second) {
    const int function = word_index(job.problem.params.at("fn"), function_words());
    for_each_broadcast_element(job.problem, [&](int64_t position, const InputPositions& at) {
        const auto a = first[at[0]];
        const auto b = second[at[1]];
        const std::array<bool, 6> results{(a == b), (a != b), (a < b), (a <= b), (a > b), (a >= b)};
        job.outputs[0].moved[position] = static_cast<std::byte>(results[function]);
    });
}

void reference(const ReferenceJob& job) {
    if (is_float(job.problem.dtype())) {
        compare_each(job, job.values[0], job.values[1]);
    } else {
        compare_each(job, IntegerInput(job, 0), IntegerInput(job, 1));
    }
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType dtype = problem.dtype();
    const auto both = [](const char* name, const Distribution& drawn) { return DataRecipe{name, {drawn, drawn}}; };
    const DataRecipe tied = both("tied", integers_up_to(dtype, 2));
    if (is_integer(dtype)) {
        return {{tied, both("random-bit", {}), both("close", close_integers(dtype, highest_value(dtype)))}};
    }
    const auto [tiny, huge] = wide_exponents(dtype);
    return {{tied, both("normal", {Kind::normal, 0, 1}),
             both("close", {Kind::uniform, 1, 1 + std::ldexp(4, -precision_bits(dtype))})},
            {both("mixed-scale", any_scale(tiny, huge)), both("tiny", any_scale(tiny, tiny + 2)),
             both("masked", masked(dtype, -1))}};
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    return with_broadcast_shapes(Value::mapping({{"fn", random.pick(function_words())}}), random, max_steps);
}

}  // namespace

uint32_t true_orders(const Problem& problem) {
    constexpr std::array<uint32_t, 6> orders{equal,          less | greater | unordered, less, less | equal, greater,
                                             greater | equal};
    return orders.at(word_index(problem.params.at("fn"), function_words()));
}

Operator schema() {
    return {.name = "comparison",
            .known_as = {"compare", "equal", "greater", "less"},
            .keys = {function_key(function_words()), shape_key(), other_shape_key("shape_b")},
            .tensors = {{"a"},
                        {"b"},
                        {.name = "dst",
                         .role = Role::output,
                         .usual_type = [](DType, const Value&) { return DType::boolean; }}},
            .dtypes = joined(joined(float_dtypes(), integer_dtypes()), {DType::boolean}),
            .mixing = Mixing::none,
            .real_layers = {"fn: less_or_equal, shape: [1, 512], shape_b: [512, 1]",
                            "fn: equal, shape: [2, 1, 128, 128], shape_b: [1]"},
            .reference = {.compute = reference, .independent_axes = every_aligned_axis, .is_exact = has_integer_type},
            .resolve = drop_repeated_shapes,
            .output_shapes = broadcast_output,
            .data_recipes = data_recipes,
            .flops = flops_per_output(1),
            .title = broadcast_title,
            .generate = generate};
}

}  // namespace aclbench::comparison
