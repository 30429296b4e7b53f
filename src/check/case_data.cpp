#include "check/case_data.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <unordered_map>

#include "base/arithmetic.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/vectors.h"
#include "check/compare.h"
#include "check/data_sets.h"
#include "check/draw.h"
#include "check/strided.h"
#include "op/operator.h"
#include "op/reference_job.h"
#include "tensor/npy.h"

namespace aclbench {
namespace {

constexpr std::string_view expect_set_name = "the expect file's";

/// Under a view that overlaps itself, elements that share a place must share a value.
void reconcile_aliases(const TensorDesc& tensor, std::byte* elements) {
    const int64_t bytes = tensor.item_bytes();
    // Only a huge span needs a map.
    if (tensor.span <= 4 * tensor.count()) {
        std::vector<std::byte> buffer(tensor.buffer_bytes());
        scatter(tensor, elements, buffer.data());
        return gather(tensor, buffer.data(), elements);
    }
    std::unordered_map<int64_t, int64_t> first_position;
    for_each_element(tensor, [&](int64_t position, int64_t index) {
        const int64_t first = first_position.try_emplace(index, position).first->second;
        std::memmove(elements + position * bytes, elements + first * bytes, bytes);
    });
}

void fill_input(const TensorDesc& tensor, const InputSource& source, const Distribution& fallback, bool zero_rich,
                uint64_t seed, std::byte* elements) {
    if (source.file.empty()) {
        draw_elements(source.fill.value_or(fallback), tensor.dtype, tensor.count(), seed, elements);
        edit_lines(source.fill ? LineEdit{} : fallback.lines, tensor, mix64(seed), elements);
        // The kinds that keep away from zero are those of divisors.
        if (zero_rich && !source.fill && fallback.kind != Distribution::Kind::either_sign &&
            fallback.kind != Distribution::Kind::nonzero) {
            plant_zeros_and_ties(tensor.dtype, tensor.count(), mix64(seed), elements);
        }
    } else {
        const std::vector<std::byte> stored = read_npy(source.file, tensor);
        std::copy(stored.begin(), stored.end(), elements);
    }
    if (tensor.is_view && tensor.overlaps_itself()) {
        reconcile_aliases(tensor, elements);
    }
}

void dequantize(const TensorDesc& tensor, const std::byte* stored, double* values) {
    const int64_t per_channel = tensor.count() / (tensor.quant.scales.size() > 1 ? tensor.shape[0] : 1);
    const double zero_point = tensor.quant.zero_point;
    parallel_ranges(tensor.count(), 2, [&](int64_t begin, int64_t end) {
        decode(tensor.dtype, stored + begin * tensor.item_bytes(), end - begin, values + begin);
        for (int64_t position = begin; position < end && !tensor.quant.scales.empty();) {
            const int64_t channel = position / per_channel;
            const double scale = tensor.quant.scale(channel);
            for (const int64_t last = std::min(end, (channel + 1) * per_channel); position < last; ++position) {
                values[position] = scale * (values[position] - zero_point);
            }
        }
    });
}

ACLBENCH_WIDEST_VECTORS
void convert_to_stored_units(const TensorDesc& output, std::span<double> results) {
    const double scale = output.quant.scale();
    const double zero_point = output.quant.zero_point;
    const double lowest = lowest_value(output.dtype);
    const double highest = highest_value(output.dtype);
    for (double& result : results) {
        const double exact = std::clamp(result / scale + zero_point, lowest, highest);
        // The reference's own rounding must not turn a whole number into one with two neighbours.
        result = std::fabs(exact - std::rint(exact)) < 1e-9 ? std::rint(exact) : exact;
    }
}

/// `job` comes with its stored inputs and the room for its results. `scratch` holds a double for each input element.
void run_reference(const Operator& op, ReferenceJob& job, double* scratch) {
    for (size_t input = 0; input < job.stored.size() && !op.moves_data(); ++input) {
        const TensorDesc& tensor = job.problem.tensors[input];
        dequantize(tensor, job.stored[input].data(), scratch);
        job.values.emplace_back(scratch, tensor.count());
        scratch += tensor.count();
    }
    std::fill(job.result.begin(), job.result.end(), 0);
    std::fill(job.error_bound.begin(), job.error_bound.end(), 0);
    op.reference(job);
    if (!is_float(job.problem.output().dtype)) {
        convert_to_stored_units(job.problem.output(), job.result);
    }
}

void make_answer(const Case& checked, const DataSet& set, double* scratch, std::byte* block) {
    const Problem& problem = checked.problem;
    const auto outputs = static_cast<size_t>(problem.output().count());
    ReferenceJob job{problem};
    job.random_inputs = !set.traits.correlated && !has_aliased_input(problem) &&
                        std::none_of(checked.inputs.begin(), checked.inputs.end(), is_given);
    job.one_signed = set.one_signed;
    job.nonzero_terms = set.traits.nonzero_terms;
    for (size_t input = 0; input < set.inputs.size(); ++input) {
        const TensorDesc& tensor = problem.tensors[input];
        job.stored.emplace_back(block + set.inputs[input], tensor.count() * tensor.item_bytes());
    }
    if (set.error_bound < 0) {
        job.moved = {block + set.answer, outputs * problem.output().item_bytes()};
    } else {
        job.result = {reinterpret_cast<double*>(block + set.answer), outputs};
        job.error_bound = {reinterpret_cast<float*>(block + set.error_bound), outputs};
    }
    run_reference(*checked.op, job, scratch);
}

std::string hold_reference_to_file(const Case& checked, const DataLayout& layout, std::byte* block) {
    const TensorDesc& output = checked.problem.output();
    const std::vector<std::byte> wanted = read_npy(checked.expect_file, output);
    if (layout.sets.size() > 1) {
        decode(output.dtype, wanted.data(), output.count(), reinterpret_cast<double*>(block + layout.sets[1].answer));
    }
    const Answer answer{output, layout.sets.front(), block, checked.tolerance, {}};
    const Comparison comparison = compare(answer, wanted.data());
    if (comparison.wrong.empty()) {
        return {};
    }
    const int64_t first = comparison.wrong.front();
    return fmt::format("the reference differs from {} in {}, the first at [{}]: the file has {}, the reference {}",
                       checked.expect_file, plural(std::ssize(comparison.wrong), "element"),
                       join(coordinates_of(first, output.shape), ","), format_stored(answer, wanted.data(), first),
                       format_expected(answer, first));
}

}  // namespace

std::vector<std::byte> stored_answer(const Operator& op, const Problem& problem,
                                     const std::vector<std::span<const std::byte>>& inputs) {
    const TensorDesc& output = problem.output();
    std::vector<std::byte> answer(output.count() * output.item_bytes());
    std::vector<double> results(op.moves_data() ? 0 : output.count());
    std::vector<float> error_bound(results.size());
    std::vector<double> scratch;
    for (size_t input = 0; input < inputs.size() && !op.moves_data(); ++input) {
        scratch.resize(scratch.size() + problem.tensors[input].count());
    }
    ReferenceJob job{
        .problem = problem, .stored = inputs, .moved = answer, .result = results, .error_bound = error_bound};
    run_reference(op, job, scratch.data());
    encode(output.dtype, results.data(), std::ssize(results), answer.data());
    return answer;
}

DataLayout plan_data(const Case& checked, DType accumulator) {
    const Problem& problem = checked.problem;
    const bool moves = checked.op->moves_data();
    DataLayout layout;
    const auto reserve = [&](int64_t count, int64_t item_bytes) {
        const int64_t start = layout.bytes;
        layout.bytes = checked_add(start, checked_add(checked_mul(count, item_bytes), 63) / 64 * 64);
        return start;
    };
    const int64_t outputs = problem.output().count();
    const bool any_given = std::any_of(checked.inputs.begin(), checked.inputs.end(), is_given);
    ChosenRecipes chosen = choose_recipes(checked, accumulator);
    layout.accumulator = accumulator;
    layout.omitted = std::move(chosen.omitted);
    for (const ChosenRecipe& recipe : chosen.sets) {
        DataSet& set = layout.sets.emplace_back();
        set.name = recipe.name;
        set.traits = recipe.traits;
        set.traits.exact_bits = any_given ? 0 : recipe.traits.exact_bits;
        set.values = recipe.values;
        set.one_signed = !any_given && is_one_signed(recipe);
        for (size_t input = 0; input < checked.inputs.size(); ++input) {
            set.inputs.push_back(reserve(problem.tensors[input].count(), problem.tensors[input].item_bytes()));
        }
        set.answer = reserve(outputs, moves ? problem.output().item_bytes() : 8);
        set.error_bound = moves ? -1 : reserve(outputs, 4);
        set.typical_error_bound = set.traits.zero_rich ? layout.sets.front().error_bound : set.error_bound;
    }
    // Under the derived bound, agreeing with the reference implies agreeing with the file. A tolerance does not.
    if (!checked.expect_file.empty() && checked.tolerance && !moves) {
        DataSet from_file = layout.sets.front();
        from_file.name = expect_set_name;
        from_file.answer = reserve(outputs, 8);
        layout.sets.push_back(from_file);
    }

    layout.key = checked.expect_file.empty() && !has_aliased_input(problem)
                     ? hash_combine(checked.logical_id, static_cast<uint64_t>(checked.values))
                     : checked.id;
    for (size_t input = 0; input < checked.inputs.size(); ++input) {
        layout.scratch_bytes =
            checked_add(layout.scratch_bytes, checked_mul(problem.tensors[input].count(), moves ? 0 : 8));
    }
    return layout;
}

std::string make_data(const Case& checked, uint64_t seed, const DataLayout& layout, std::byte* block) {
    const std::vector<ChosenRecipe> recipes = choose_recipes(checked, layout.accumulator).sets;
    const auto scratch = std::make_unique_for_overwrite<double[]>(layout.scratch_bytes / 8);
    for (size_t index = 0; index < recipes.size(); ++index) {
        const DataSet& set = layout.sets[index];
        const uint64_t set_seed = hash_combine(hash_combine(seed, checked.logical_id), index);
        for (size_t input = 0; input < set.inputs.size(); ++input) {
            fill_input(checked.problem.tensors[input], checked.inputs[input], recipes[index].inputs[input],
                       set.traits.zero_rich, hash_combine(set_seed, input), block + set.inputs[input]);
        }
        make_answer(checked, set, scratch.get(), block);
    }
    return checked.expect_file.empty() ? std::string() : hold_reference_to_file(checked, layout, block);
}

}  // namespace aclbench
