#include "base/parallel.h"
#include "ops/spec/conversions.h"
#include "ops/spec/integers.h"
#include "ops/spec/reference.h"
#include "ops/spec/wide_data.h"

namespace aclbench::quantize {
namespace {

void reference(const ReferenceJob& job) {
    const ReferenceJob::Output& dst = job.outputs[0];
    const DType to = job.problem.output().dtype;
    const bool to_float = is_float(to);
    const double lowest = lowest_value(to);
    const double highest = highest_value(to);
    const ScalePositions scale_at(job.problem);
    const auto stored = [&](double quotient, double zero_point) {
        return to_float ? rounded_to_output(job.problem, quotient + zero_point)
                        : std::clamp(std::nearbyint(quotient) + zero_point, lowest, highest);
    };
    parallel_ranges(std::ssize(job.values[0]), 16, [&](int64_t begin, int64_t end) {
        for (int64_t position = begin; position < end; ++position) {
            const int64_t at = scale_at[position];
            const double scale = job.values[1][at];
            const double zero_point = job.values.size() > 2 ? job.values[2][at] : 0;
            const double quotient = job.values[0][position] / scale;
            const double y = stored(quotient, zero_point);
            encode(to, &y, 1, &dst.moved[position * item_size(to)]);
            // A kernel may divide, or multiply by a reciprocal. Both are exact for a power of two, so ties are checked.
            int exponent = 0;
            const double doubt =
                !std::isfinite(quotient)
                    ? 0
                    : (std::fabs(std::frexp(scale, &exponent)) == 0.5 ? 0 : division_error + f32_rounding) *
                              std::fabs(quotient) +
                          (to_float && zero_point != 0 ? f32_rounding * std::fabs(quotient + zero_point) : 0);
            const double low = stored(quotient - doubt, zero_point);
            const double high = stored(quotient + doubt, zero_point);
            const bool undefined =
                scale == 0 || (std::isnan(quotient) && !to_float) || std::isnan(low) != std::isnan(high);
            dst.error_bounds[position] = undefined ? HUGE_VALF : high > low ? static_cast<float>(high - low) : 0;
        }
    });
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType to = problem.output().dtype;
    const double range = std::min(highest_value(to), 4096.0);
    const double middle = std::floor((lowest_value(to) + highest_value(to)) / 2);
    // ONNX asks for a zero point of 0 with an f8 type.
    const Distribution zero_points =
        is_float(to) ? Distribution{Kind::integers, 0, 0} : Distribution{Kind::integers, middle - 60, middle + 60};
    const Distribution scales{Kind::uniform, 0.02, 0.06};
    const Distribution twos{Kind::integers, 2, 2};
    const auto [tiny, huge] = wide_exponents(problem.dtype());
    const Distribution any_size = any_scale(std::max(tiny, -50.0), std::min(huge, 50.0));
    Distribution any_positive = any_size;
    any_positive.positive = true;
    return {{{"normal", {{Kind::normal, 0, range / 100}, scales, zero_points}},
             {"tied", {{Kind::integers, -100, 100}, twos, zero_points}},
             {"saturating", {{Kind::normal, 0, std::min(highest_value(to) / 10, 8000.0)}, scales, zero_points}}},
            {{"mixed-scale", {any_size, any_positive, zero_points}}}};
}

}  // namespace

Operator schema() {
    Operator op = scaled_operator("quantize", target_type_key(stored_dtypes(), "u8"));
    op.keys.push_back(saturate_key());
    op.tensors = {{"src"},
                  {"scale"},
                  {.name = "zero_point", .present_if = "zero_point", .usual_type = target_type},
                  {.name = "dst", .role = Role::output, .usual_type = target_type}};
    op.dtypes = {DType::f32, DType::f16, DType::bf16};
    op.reference.compute = reference;
    op.reference.is_exact = [](const Problem&, const TensorDesc&) { return true; };
    op.resolve = resolve_saturation;
    op.generate = [scaled = op.generate](ShapeRandom& random, DType dtype, int64_t max_steps) {
        Value keys = scaled(random, dtype, max_steps);
        return keys.set("saturate", random.chance(0.5));
    };
    op.data_recipes = data_recipes;
    return op;
}

}  // namespace aclbench::quantize
