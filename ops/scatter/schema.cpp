#include <cstring>

#include "ops/scatter/scatter.h"
#include "ops/spec/indices.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"
#include "ops/spec/reference.h"
#include "ops/spec/wide_data.h"

namespace aclbench::scatter {
namespace {

const std::vector<std::string>& reduction_words() {
    static const std::vector<std::string> words{"none", "add", "mul", "max", "min"};
    return words;
}

bool can_reduce(DType dtype) {
    using enum DType;
    return (is_float(dtype) && dtype != f64) || dtype == u8 || dtype == s8 || dtype == s32 || dtype == s64 ||
           dtype == boolean;
}

bool is_exact(const Problem& problem, const TensorDesc& output) {
    return reduction_of(problem) == Reduction::none || !is_float(output.dtype);
}

void rules(const Problem& problem) {
    require_valid_indices_exist(problem);
    require(reduction_of(problem) == Reduction::none || can_reduce(problem.dtype()),
            "reduction {} is not defined for {}", problem.params.at("reduction").text(), dtype_name(problem.dtype()));
}

/// Calls `visit(place in the output, place in the updates)` in the updates' order.
template <class Visit>
void for_each_update(const Picks& picks, const Visit& visit) {
    for (int64_t update = 0; const int64_t start : picks.starts) {
        for (int64_t at = start; at < start + picks.length; ++at) {
            visit(at, update++);
        }
    }
}

void scatter_items(const ReferenceJob& job, const Picks& picks) {
    const DType dtype = job.problem.dtype();
    const int64_t bytes = item_size(dtype);
    const Reduction reduction = reduction_of(job.problem);
    const ReferenceJob::Output& output = job.outputs[0];
    std::ranges::copy(job.stored[0], output.moved.begin());
    // Integers wrap around. Shifted to the top of 64 bits, those of every size also compare correctly.
    const int64_t shift = 64 - 8 * bytes;
    const bool is_signed = lowest_value(dtype) < 0;
    for_each_update(picks, [&](int64_t at, int64_t update) {
        uint64_t a = 0;
        uint64_t b = 0;
        std::memcpy(&a, &output.moved[at * bytes], bytes);
        std::memcpy(&b, &job.stored[2][update * bytes], bytes);
        const bool is_less = is_signed ? static_cast<int64_t>(a << shift) < static_cast<int64_t>(b << shift) : a < b;
        const std::array results{b, a + b, a * b, is_less ? b : a, is_less ? a : b};
        std::memcpy(&output.moved[at * bytes], &results[static_cast<int>(reduction)], bytes);
    });
    if (reduction == Reduction::none) {
        // Where several updates have one place, any of them may be the last.
        for_each_update(picks, [&](int64_t at, int64_t update) {
            output.error_bounds[at] = std::max(output.error_bounds[at], bound_to_allow(dtype, &output.moved[at * bytes],
                                                                                       &job.stored[2][update * bytes]));
        });
    }
}

/// The updates of one place, and what any order of them can reach on the way.
struct Partials {
    int64_t updates = 0;
    double largest = 0, smallest = 1;
};

void reduce_floats(const ReferenceJob& job, const Picks& picks) {
    const Reduction reduction = reduction_of(job.problem);
    const std::span<double> results = job.outputs[0].values;
    std::ranges::copy(job.values[0], results.begin());
    std::vector<Partials> all_partials(results.size());
    for_each_update(picks, [&](int64_t at, int64_t update) {
        const double a = results[at];
        const double b = job.values[2][update];
        Partials& partials = all_partials[at];
        if (partials.updates++ == 0) {
            partials = {1, std::fabs(a), std::min(std::fabs(a), 1.0)};
            partials.largest = reduction == Reduction::mul ? std::max(partials.largest, 1.0) : partials.largest;
        }
        partials.largest = reduction == Reduction::mul ? partials.largest * std::max(std::fabs(b), 1.0)
                                                       : partials.largest + std::fabs(b);
        partials.smallest *= reduction == Reduction::mul ? std::min(std::fabs(b), 1.0) : 1;
        results[at] = std::array{b, a + b, a * b, larger_of(a, b), smaller_of(a, b)}[static_cast<int>(reduction)];
    });
    // Kernels update the output in place, so an f16 or a bf16 is rounded after each update.
    const DType carrier = is_f8(job.problem.dtype()) ? DType::f32 : job.problem.dtype();
    const double rounding = std::ldexp(1.0, -precision_bits(carrier));
    for (size_t at = 0; at < results.size() && (reduction == Reduction::add || reduction == Reduction::mul); ++at) {
        const Partials& partials = all_partials[at];
        if (partials.updates == 0) {
            continue;
        }
        const double relative = std::expm1(static_cast<double>(partials.updates - 1) * rounding) + f32_rounding;
        const bool may_leave_range = !(partials.largest * (1 + relative) <= highest_value(carrier)) ||
                                     (partials.smallest < 2 * smallest_normal(carrier) && results[at] != 0);
        const double size = reduction == Reduction::add ? partials.largest : std::fabs(results[at]);
        job.outputs[0].error_bounds[at] = !may_leave_range       ? static_cast<float>(relative * size)
                                          : partials.updates > 1 ? HUGE_VALF
                                          : std::isfinite(size)  ? static_cast<float>(relative * size)
                                                                 : 0;
    }
}

void reference(const ReferenceJob& job) {
    (is_exact(job.problem, job.problem.output()) ? scatter_items : reduce_floats)(job, Picks::of(job));
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const auto recipe = [&](const char* name, const Distribution& values, double negative_share) {
        // Without a reduction, a place that has several updates has no single answer.
        return DataRecipe{
            name, {values, drawn_indices(problem, negative_share, reduction_of(problem) == Reduction::none), values}};
    };
    if (is_exact(problem, problem.output())) {
        // A signed overflow is undefined in C, so the usual data has none in sums.
        const bool may_overflow = problem.output().item_bytes() >= 4 &&
                                  (reduction_of(problem) == Reduction::add || reduction_of(problem) == Reduction::mul);
        const double limit = reduction_of(problem) == Reduction::add ? 1e5 : 3;
        const Distribution values = may_overflow ? Distribution{Kind::nonzero, -limit, limit} : Distribution{};
        return {
            {recipe(may_overflow ? "small-integer" : "random-bit", values, 0), recipe("negative-index", values, 0.7)}};
    }
    const bool multiplies = reduction_of(problem) == Reduction::mul;
    const Distribution values =
        multiplies ? Distribution{Kind::either_sign, 0.6, 1.5} : Distribution{Kind::normal, 0, 2};
    const auto [tiny, huge] = wide_exponents(problem.dtype());
    return {{recipe("normal", values, 0), recipe("negative-index", values, 0.7)},
            {recipe("mixed-scale", multiplies ? any_scale(-3, 3) : any_scale(tiny, huge - 4), 0)}};
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    const bool reduces = can_reduce(dtype) && random.chance(0.7);
    for (;;) {
        Value keys = random_index_keys(random, max_steps / 2);
        // Many updates of each place would leave hardly any result certain.
        if (element_count(picked_shape(keys)) <= (reduces ? 8 : 1) * element_count(keys.at("shape").integers())) {
            return keys.set("reduction", reduction_words()[reduces ? random.between(1, 4) : 0]);
        }
    }
}

}  // namespace

Reduction reduction_of(const Problem& problem) {
    const auto reduction = static_cast<Reduction>(word_index(problem.params.at("reduction"), reduction_words()));
    if (problem.dtype() != DType::boolean) {
        return reduction;
    }
    return reduction == Reduction::add ? Reduction::max : reduction == Reduction::mul ? Reduction::min : reduction;
}

bool has_updates(const Problem& problem) {
    return element_count(picked_shape(problem.keys)) > 0;
}

UpdateWalk::UpdateWalk(const Problem& problem, const Dims& second_strides)
    : copy(indexed::gathering(problem, problem.output(), problem.tensors[2])) {
    TensorDesc second = problem.output();
    second.strides = second_strides;
    const indexed::Copy other = indexed::gathering(problem, second, problem.tensors[2]);
    for (size_t axis = 0; axis < copy.axes.size(); ++axis) {
        copy.axes[axis].mask = other.axes[axis].src;
    }
    copy = indexed::simplified(copy, true);
    second_lookups = other.lookups;
}

Operator schema() {
    std::vector<Key> keys = index_keys();
    keys.push_back({.name = "reduction",
                    .kind = KeyKind::choice,
                    .fallback = "none",
                    .words = reduction_words(),
                    .known_as = {"reduce"}});
    return {.name = "scatter",
            .known_as = {"indexput", "indexadd", "indexcopy", "setrows"},
            .keys = keys,
            .tensors = {{"src"}, indices_tensor(), {"updates"}, {"dst", Role::output}},
            .dtypes = element_dtypes(),
            .mixing = Mixing::none,
            .real_layers = {"shape: [1, 8, 512, 64], indices_shape: [1], axis: 2",
                            "shape: [512, 768], indices_shape: [128]",
                            "shape: [128, 64], indices_shape: [128, 2], axis: 1"},
            .reference = {.compute = reference, .is_exact = is_exact},
            .input_shapes =
                [](const Value& given) {
                    return std::vector<Dims>{given.at("shape").integers(), given.at("indices_shape").integers(),
                                             picked_shape(given)};
                },
            .rules = rules,
            .data_recipes = data_recipes,
            .generate = generate};
}

}  // namespace aclbench::scatter
