#include "check/data_layout.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "base/arithmetic.h"
#include "base/hash.h"
#include "base/text.h"
#include "check/answers.h"
#include "check/data_sets.h"
#include "check/draw.h"
#include "check/strided.h"
#include "op/schema.h"
#include "op/user_operator.h"
#include "tensor/npy.h"

namespace aclbench {
namespace {

/// Kept data takes several times the tensors' bytes, but serves every backend.
constexpr double most_bytes_kept = 1 << 26;

/// Under a view that overlaps itself, elements that share a place must share a value.
void reconcile_aliases(const TensorDesc& tensor, std::byte* elements) {
    const int64_t bytes = tensor.item_bytes();
    // Only a huge span needs a map.
    if (tensor.span <= 4 * tensor.items()) {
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

DataSet::Input plan_input(const InputSource& source, const Distribution& usual, bool zero_rich, uint64_t seed) {
    // The kinds that keep away from zero are those of divisors. An index may not suit its neighbour's axis.
    const bool may_be_zero = usual.kind != Distribution::Kind::either_sign &&
                             usual.kind != Distribution::Kind::nonzero && usual.extents.empty();
    return {source.fill.value_or(usual), source.file, zero_rich && !source.fill && may_be_zero, seed};
}

std::vector<const std::byte*> inputs_in(const DataSet& set, const std::byte* block) {
    std::vector<const std::byte*> inputs;
    inputs.reserve(set.inputs.size());
    for (const DataSet::Input& input : set.inputs) {
        inputs.push_back(block + input.offset);
    }
    return inputs;
}

std::string hold_reference_to_file(const Case& checked, const DataLayout& layout, size_t index, std::byte* block) {
    const TensorDesc& output = checked.problem.output(index);
    const std::string& file = checked.expect_files[index];
    const std::vector<std::byte> wanted = read_npy(file, output);
    const DataSet& set = layout.sets.front();
    if (const int64_t copy = layout.sets.back().outputs[index].values; copy != set.outputs[index].values) {
        if (has_exact_output(*checked.op, checked.problem, index)) {
            std::ranges::copy(wanted, block + copy);
        } else {
            decode(output.dtype, wanted.data(), output.count(), reinterpret_cast<double*>(block + copy));
        }
    }
    const Answer answer =
        answers_in(*checked.op, checked.problem, set, inputs_in(set, block), block, {checked.tolerance})[index];
    const Comparison comparison = compare(answer, wanted.data());
    if (comparison.wrong.empty()) {
        return {};
    }
    return fmt::format("the reference differs from {} in {}, the first at [{}]: the file has {}, the reference {}",
                       file, plural(std::ssize(comparison.wrong), "element"),
                       join(coordinates_of(comparison.wrong.front(), output.shape), ","), comparison.first_wrong.actual,
                       comparison.first_wrong.expected);
}

}  // namespace

DataLayout plan_data(const Case& checked, uint64_t seed, const Precision& precision) {
    const Problem& problem = checked.problem;
    const bool has_files = !checked.expect_files.empty();
    const bool is_in_memory = !checked.inputs.empty() && checked.inputs.front().items;
    ChosenRecipes chosen = choose_recipes(checked, precision);
    DataLayout layout{
        .sets = {},
        .is_streamed = problem.bytes() >= most_bytes_kept && !has_files && !is_in_memory && !checked.op->user,
        .precision = precision,
        .omitted = std::move(chosen.omitted)};
    const auto reserve = [&](int64_t bytes) {
        return std::exchange(layout.bytes,
                             layout.is_streamed ? 0 : checked_add(layout.bytes, checked_add(bytes, 63) / 64 * 64));
    };
    for (const ChosenRecipe& recipe : chosen.sets) {
        const uint64_t set_seed = hash_combine(hash_combine(seed, checked.logical_id), layout.sets.size());
        DataSet& set =
            layout.sets.emplace_back(DataSet{recipe.name, recipe.traits, recipe.values, recipe.one_signed, {}, {}});
        for (size_t index = 0; index < checked.inputs.size(); ++index) {
            set.inputs.push_back(plan_input(checked.inputs[index], recipe.inputs[index], set.traits.zero_rich,
                                            hash_combine(set_seed, index)));
            set.inputs.back().offset = reserve(problem.tensors[index].dense_bytes());
        }
        set.outputs = place_answers(*checked.op, problem, reserve);
        for (size_t index = 0; set.traits.zero_rich && index < set.outputs.size(); ++index) {
            set.outputs[index].typical_error_bounds = layout.sets.front().outputs[index].error_bounds;
        }
    }
    // Under the derived bound, agreeing with the reference implies agreeing with the file. A tolerance does not.
    if (has_files && checked.tolerance && !checked.op->moves_data) {
        DataSet from_file = layout.sets.front();
        from_file.name = "the expect file's";
        for (size_t index = 0; index < from_file.outputs.size(); ++index) {
            if (!checked.expect_files[index].empty()) {
                from_file.outputs[index].values = reserve(checked_mul(problem.output(index).count(), 8));
            }
        }
        layout.sets.push_back(from_file);
    }
    // Which elements share a place or a block depends on the layout.
    const bool is_placed = has_files || has_aliased_input(problem) ||
                           std::ranges::any_of(problem.tensors, is_block_type, &TensorDesc::dtype);
    layout.key = hash_combine(
        seed, is_placed ? checked.id : hash_combine(checked.logical_id, static_cast<uint64_t>(checked.values)));
    layout.key += checked.op->user && checked.tolerance ? 1 : 0;  // Its reference then follows more calls.
    return layout;
}

void make_input(const TensorDesc& tensor, const DataSet::Input& input, std::byte* items) {
    if (tensor.count() == 0) {
        return;
    }
    if (!input.file.empty()) {
        std::ranges::copy(read_npy(input.file, tensor), items);
    } else if (is_block_type(tensor.dtype)) {
        draw_blocks(input.distribution, tensor.dtype, tensor.items(), input.seed, items);
    } else {
        draw_elements(input.distribution, tensor.dtype, tensor.count(), input.seed, items);
        edit_lines(input.distribution.lines, tensor, mix64(input.seed), items);
        if (input.gets_zeros_and_ties && is_float(tensor.dtype)) {
            plant_zeros_and_ties(tensor.dtype, tensor.count(), mix64(input.seed), items);
        }
    }
    if (tensor.overlaps_itself()) {
        reconcile_aliases(tensor, items);
    }
}

std::string make_data(const Case& checked, const DataLayout& layout, std::byte* block) {
    const size_t drawn_sets = layout.is_streamed ? 0 : checked.expect_files.empty() ? layout.sets.size() : 1;
    std::vector<double> scratch;
    for (const DataSet& set : std::span(layout.sets).first(drawn_sets)) {
        std::vector<std::byte*> drawn;
        for (size_t index = 0; index < set.inputs.size(); ++index) {
            const InputSource& source = checked.inputs[index];
            drawn.push_back(source.fill || !source.file.empty() ? nullptr : block + set.inputs[index].offset);
            const TensorDesc& tensor = checked.problem.tensors[index];
            if (const std::optional<const std::byte*>& given = checked.inputs[index].items) {
                std::copy_n(*given, tensor.dense_bytes(), block + set.inputs[index].offset);
            } else {
                make_input(tensor, set.inputs[index], block + set.inputs[index].offset);
            }
        }
        if (checked.op->user) {
            checked.op->user->restrict_inputs(checked.problem, set.inputs.front().seed, drawn);
        }
        compute_answers(*checked.op, checked.problem, set, layout.precision, inputs_in(set, block), block, scratch);
    }
    for (size_t index = 0; index < checked.expect_files.size(); ++index) {
        if (checked.expect_files[index].empty()) {
            continue;
        }
        if (std::string mismatch = hold_reference_to_file(checked, layout, index, block); !mismatch.empty()) {
            return mismatch;
        }
    }
    return {};
}

}  // namespace aclbench
