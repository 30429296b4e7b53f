#include "base/parallel.h"
#include "ops/spec/conversions.h"
#include "ops/spec/integers.h"
#include "ops/spec/wide_data.h"

namespace aclbench::dequantize {
namespace {

void reference(const ReferenceJob& job) {
    const ReferenceJob::Output& dst = job.outputs[0];
    const ScalePositions scale_at(job.problem);
    parallel_ranges(std::ssize(dst.values), 8, [&](int64_t begin, int64_t end) {
        for (int64_t position = begin; position < end; ++position) {
            const int64_t at = scale_at[position];
            const double x = job.values[0][position];
            const double scale = job.values[1][at];
            const double zero_point = job.values.size() > 2 ? job.values[2][at] : 0;
            dst.values[position] = (x - zero_point) * scale;
            // A kernel may round each integer to f32, and scale the two apart.
            const double size = (std::fabs(x) + std::fabs(zero_point)) * std::fabs(scale);
            dst.error_bounds[position] = std::isfinite(size) ? static_cast<float>(2 * f32_rounding * size) : 0;
        }
    });
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType from = problem.dtype();
    const Distribution stored = is_float(from) ? Distribution{Kind::normal, 0, 30} : integers_up_to(from, 0x1p31);
    // ONNX asks for a zero point of 0 with s32 and the f8 types.
    const Distribution zero_points = is_float(from) || from == DType::s32 ? Distribution{Kind::integers, 0, 0} : stored;
    const DType to = problem.output().dtype;
    const double step = from == DType::s32 && has_short_range(to) ? 2e-5 : 0.06;
    const auto [tiny, huge] = wide_exponents(to);
    Distribution any_positive = any_scale(std::max(tiny, -80.0), std::min(huge, 80.0));
    any_positive.positive = true;
    return {{{"full-range", {stored, {Kind::uniform, step / 3, step}, zero_points}},
             {"small-integer", {integers_up_to(from, 9), {Kind::integers, 1, 4}, zero_points}}},
            {{"mixed-scale", {stored, any_positive, zero_points}}}};
}

}  // namespace

Operator schema() {
    Operator op = scaled_operator("dequantize", target_type_key({DType::f32, DType::f16, DType::bf16}, "f32"));
    op.tensors = {{"src"},
                  {.name = "scale", .usual_type = target_type},
                  {.name = "zero_point", .present_if = "zero_point"},
                  {.name = "dst", .role = Role::output, .usual_type = target_type}};
    op.dtypes = joined(stored_dtypes(), {DType::s32});
    op.reference.compute = reference;
    op.data_recipes = data_recipes;
    return op;
}

}  // namespace aclbench::dequantize
