#include "base/parallel.h"
#include "ops/spec/conversions.h"
#include "ops/spec/elementwise.h"
#include "ops/spec/integers.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"

namespace aclbench::cast {
namespace {

std::vector<DType> cast_dtypes() {
    return joined(joined(float_dtypes(), integer_dtypes()), {DType::boolean, DType::f64});
}

/// How far another correct result may lie from `y`, which is `x` rounded to the output's type.
double float_allowance(const Problem& problem, double x, double y) {
    const DType to = problem.output().dtype;
    if (!is_f8(to) && std::fabs(y) < smallest_normal(to)) {
        return std::fabs(y);  // Devices may flush it to zero.
    }
    // A kernel may round to f32 first, and a 64-bit integer has been rounded to a double.
    const bool rounds_twice = precision_bits(to) < 24 && static_cast<float>(x) != x;
    const bool was_rounded = !is_float(problem.dtype()) && std::fabs(x) >= 0x1p53 && to != DType::f64;
    if (std::isnan(x) || !(rounds_twice || was_rounded)) {
        return 0;
    }
    const double doubt = precision_bits(to) < 24 ? f32_rounding : 0x1p-52;
    const double nearer = rounded_to_output(problem, x * (1 - doubt));
    const double further = rounded_to_output(problem, x * (1 + doubt));
    if (nearer == further || std::isnan(nearer)) {
        return 0;
    }
    return std::isnan(further) ? HUGE_VAL : std::fabs(further - nearer);
}

void reference(const ReferenceJob& job) {
    const ReferenceJob::Output& dst = job.outputs[0];
    const DType to = job.problem.output().dtype;
    const bool from_float = is_float(job.problem.dtype());
    const IntegerInput integers(job, 0);
    const double lowest = lowest_value(to);
    const double past_highest = std::ldexp(1, static_cast<int>(8 * item_size(to)) - (lowest < 0 ? 1 : 0));
    parallel_ranges(std::ssize(job.values[0]), 16, [&](int64_t begin, int64_t end) {
        for (int64_t position = begin; position < end; ++position) {
            const double x = job.values[0][position];
            if (is_float(to)) {
                const double y = rounded_to_output(job.problem, x);
                encode(to, &y, 1, &dst.moved[position * item_size(to)]);
                dst.error_bounds[position] = static_cast<float>(float_allowance(job.problem, x, y));
            } else if (to == DType::boolean) {
                store_integer(dst, position, x != 0 ? 1 : 0);
            } else if (!from_float) {
                store_integer(dst, position, integers[position]);
            } else {
                // ONNX does not say what becomes of a float that the type cannot hold.
                const bool fits = std::trunc(x) >= lowest && x < past_highest;
                store_integer(dst, position, fits ? static_cast<Integer>(x) : 0);
                dst.error_bounds[position] = fits ? 0 : HUGE_VALF;
            }
        }
    });
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType from = problem.dtype();
    const DType to = problem.output().dtype;
    const double high = std::min({highest_value(from), highest_value(to), 1e36});
    const auto [tiny, huge] = wide_exponents(from);
    const DataRecipe mixed_scale{"mixed-scale", {any_scale(tiny, huge)}};
    const DataRecipe bits{"random-bit", {Distribution{}}};
    if (to == DType::boolean) {
        // A fraction and a multiple of 256 must both become true. A cast through a byte would make them false.
        const Distribution half_zero = is_float(from) ? Distribution{Kind::normal, 0, 1, 0.5} : integers_up_to(from, 1);
        const Distribution round{Kind::integers, std::min(256.0, highest_value(from)),
                                 std::min(256.0, highest_value(from)), 0.5};
        return {{{"half-zero", {half_zero}}, {"round", {round}}}, {is_float(from) ? mixed_scale : bits}};
    }
    if (!is_float(to) && is_float(from)) {
        const double sign = lowest_value(to) < 0 ? -1 : 0;
        return {
            {{"small", {{Kind::uniform, 9 * sign, 9}}}, {"large", {{Kind::uniform, 0.85 * high * sign, 0.85 * high}}}}};
    }
    if (!is_float(to)) {
        return {{{"small-integer", {integers_up_to(from, 100)}}, bits}};
    }
    // Every other one of these lies midway between two values of the output's type.
    const double coarse = std::min(std::ldexp(2, precision_bits(to)), high);
    const DataRecipe tied{"tied", {integers_up_to(from, coarse)}};
    if (!is_float(from)) {
        return {{tied, {"large", {integers_up_to(from, high)}}}, {bits}};
    }
    return {.usual = {{"normal", {{Kind::normal, 0, 2}}}, tied, {"large", {{Kind::either_sign, high / 8, high}}}},
            .wide = {mixed_scale, {"masked", {masked(from, -1)}}},
            .special = {bits}};
}

}  // namespace

Operator schema() {
    return {.name = "cast",
            .known_as = {"convert", "astype"},
            .keys = {shape_key(), target_type_key(cast_dtypes()), saturate_key()},
            .tensors = {{"src"}, {.name = "dst", .role = Role::output, .usual_type = target_type}},
            .dtypes = cast_dtypes(),
            .mixing = Mixing::none,
            .real_layers = {"shape: [[1, 128, 768], [1, 3, 224, 224]], to: [f32, f16]"},
            .reference = {.compute = reference,
                          .independent_axes = every_aligned_axis,
                          .is_exact = [](const Problem&, const TensorDesc&) { return true; }},
            .resolve = resolve_saturation,
            .data_recipes = data_recipes};
}

}  // namespace aclbench::cast
