#include "base/parallel.h"
#include "base/status.h"
#include "ops/spec/keys.h"
#include "ops/spec/reference.h"
#include "ops/spec/wide_data.h"

namespace aclbench::batch_norm {
namespace {

void reference(const ReferenceJob& job) {
    const ReferenceJob::Output& dst = job.outputs[0];
    const Dims& shape = job.problem.tensors[0].shape;
    const int64_t plane = dense_strides(shape)[1];
    const double epsilon = static_cast<float>(job.problem.params.at("epsilon").real());
    parallel_ranges(shape[0] * shape[1], plane * 4, [&](int64_t first_plane, int64_t end_plane) {
        for (int64_t index = first_plane; index < end_plane; ++index) {
            const int64_t channel = index % shape[1];
            const double factor = job.values[1][channel] / std::sqrt(job.values[4][channel] + epsilon);
            const double bias = job.values[2][channel];
            const double mean = job.values[3][channel];
            for (int64_t position = index * plane; position < (index + 1) * plane; ++position) {
                const double x = job.values[0][position];
                dst.values[position] = (x - mean) * factor + bias;
                // The factor takes a sum, a root and a division. Libraries fold the mean into the bias, which cancels.
                const double terms = (std::fabs(x) + std::fabs(mean)) * std::fabs(factor) + std::fabs(bias);
                const double bound = f32_rounding * (14 * std::fabs((x - mean) * factor) + 3 * terms);
                dst.error_bounds[position] = terms < FLT_MAX     ? static_cast<float>(bound)
                                             : std::isnan(terms) ? 0
                                                                 : HUGE_VALF;
            }
        }
    });
}

std::vector<Dims> input_shapes(const Value& keys) {
    const Dims shape = keys.at("shape").integers();
    require(shape.size() >= 2, "shape has {} axes, but needs a batch and channels", shape.size());
    return {shape, {shape[1]}};
}

std::vector<Dims> every_axis(const Problem& problem) {
    std::vector<Dims> cuts;
    for (int64_t axis = 0; axis < problem.output().rank(); ++axis) {
        Dims& cut = cuts.emplace_back(problem.tensors.size(), axis == 1 ? 0 : -1);
        cut.front() = cut.back() = axis;
    }
    return cuts;
}

void rules(const Problem& problem) {
    const double epsilon = problem.params.at("epsilon").real();
    require(epsilon >= 0 && epsilon <= FLT_MAX, "epsilon is {}, but must be a finite f32 of at least 0", epsilon);
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const Distribution normal{Kind::normal, 0, 1};
    const Distribution scales{Kind::either_sign, 0.5, 2};
    const Distribution variances{Kind::uniform, 0.25, 4};
    const double epsilon = problem.params.at("epsilon").real();
    const Distribution small{Kind::normal, 0, 0.01};
    const Distribution offset{Kind::normal, 200, 8};
    const auto [tiny, huge] = wide_exponents(narrowest_type(problem));
    const Distribution any_size = any_scale(std::max(tiny, -30.0), std::min(huge, 30.0));
    Distribution any_positive = any_size;
    any_positive.positive = true;
    // Only a small variance shows what a kernel does with epsilon.
    return {{{"normal", {normal, scales, normal, normal, variances}},
             {"small-variance", {small, scales, normal, small, {Kind::uniform, epsilon, 4 * epsilon + 1e-4}}}},
            {{"offset", {offset, scales, normal, offset, variances}},
             {"mixed-scale", {any_size, any_size, any_size, any_size, any_positive}, {.needs_f32_range = true}}}};
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const int rank = random.chance(0.6) ? 4 : std::max(2, random.rank());
    return Value::mapping({{"shape", random.full_shape(rank, max_steps / 8)},
                           {"epsilon", random.pick({1e-5, 1e-5, 1e-3, 0.1})},
                           {"layout", random.pick({"nchw", "nhwc"})}});
}

}  // namespace

Operator schema() {
    return {.name = "batch_norm",
            .known_as = {"batchnorm", "bnorm"},
            .keys = {shape_key(),
                     {.name = "epsilon", .kind = KeyKind::real, .fallback = 1e-5, .known_as = {"eps"}},
                     {.name = "layout",
                      .kind = KeyKind::choice,
                      .fallback = "nchw",
                      .words = {"nchw", "nhwc"},
                      .affects_values = false}},
            .tensors = {{.name = "src", .follows_layout = true},
                        {"scale"},
                        {"bias"},
                        {"mean"},
                        {"variance"},
                        {.name = "dst", .role = Role::output, .follows_layout = true}},
            .dtypes = float_dtypes(),
            .can_run_in_place = true,
            .converts_types = true,
            .real_layers = {"shape: [[1, 64, 56, 56], [1, 512, 7, 7], [32, 1280]], layout: [nchw, nhwc]"},
            .reference = {.compute = reference, .independent_axes = every_axis},
            .input_shapes = input_shapes,
            .rules = rules,
            .data_recipes = data_recipes,
            .flops = flops_per_output(2),
            .generate = generate};
}

}  // namespace aclbench::batch_norm
