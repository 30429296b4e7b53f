#include "check/answers.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "base/vectors.h"
#include "check/device_errors.h"
#include "check/input_rounding.h"
#include "check/strided.h"
#include "op/reference_job.h"
#include "op/schema.h"
#include "op/user_operator.h"

namespace aclbench {
namespace {

void decode_blocks(const TensorDesc& tensor, const std::byte* stored, double* values) {
    constexpr int64_t longest_block = 256;
    const int64_t length = item_length(tensor.dtype);
    const int64_t step = dense_strides(tensor.shape)[tensor.memory_order.back()];
    parallel_ranges(tensor.items(), length, [&](int64_t begin, int64_t end) {
        std::array<double, longest_block> block;
        for (int64_t item = begin; item < end; ++item) {
            decode(tensor.dtype, stored + item * tensor.item_bytes(), 1, block.data());
            for (int64_t lane = 0; lane < length; ++lane) {
                values[(item / step * length + lane) * step + item % step] = block[lane];
            }
        }
    });
}

void dequantize(const TensorDesc& tensor, const std::byte* stored, bool applies_scale, double* values) {
    if (is_block_type(tensor.dtype)) {
        return decode_blocks(tensor, stored, values);
    }
    const int64_t per_channel = tensor.count() / (tensor.quant.scales.size() > 1 ? tensor.shape[0] : 1);
    const double zero_point = tensor.quant.zero_point;
    parallel_ranges(tensor.count(), 2, [&](int64_t begin, int64_t end) {
        decode(tensor.dtype, stored + begin * tensor.item_bytes(), end - begin, values + begin);
        for (int64_t position = begin; position < end && !tensor.quant.scales.empty();) {
            const int64_t channel = position / per_channel;
            const double scale = applies_scale ? tensor.quant.scale(channel) : 1;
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

/// Adds what the conversion from the kernel's arithmetic to the output's type may do.
void finish_output(const Problem& problem, const TensorDesc& output, const ReferenceJob::Output& answer) {
    const auto differs = [&](const TensorDesc& input) { return input.dtype != output.dtype; };
    if (is_narrow(output.dtype) && std::ranges::any_of(problem.inputs(), differs)) {
        // Kernels round to f32 and then to the output's type. With inputs of another type, rounding twice adds error.
        for (size_t position = 0; position < answer.values.size(); ++position) {
            const double size = std::fabs(answer.values[position]);
            answer.error_bounds[position] += std::isfinite(size) ? static_cast<float>(f32_rounding * size) : 0;
        }
    }
    for (size_t position = 0; output.dtype == DType::s32 && position < answer.values.size(); ++position) {
        // Kernels may wrap or saturate where a sum overflows.
        answer.error_bounds[position] = std::fabs(answer.values[position] + 0.5) > 0x1p31 ? HUGE_VALF : 0;
    }
    if (!is_float(output.dtype)) {
        convert_to_stored_units(output, answer.values);
    }
}

/// The job holds the answers as real values, before their conversion to the outputs' types.
ReferenceJob run_reference(const Operator& op, const Problem& problem, const DataSet& set, const Precision& precision,
                           const std::vector<const std::byte*>& inputs, std::byte* block,
                           std::vector<double>& scratch) {
    ReferenceJob job{problem};
    job.random_inputs = !set.traits.correlated && !sums_round_to_zero(precision);
    job.sums_in_f32 = !is_narrow(precision.accumulator);
    job.one_signed = set.one_signed;
    job.nonzero_terms = set.traits.nonzero_terms;
    job.has_tolerance = set.traits.has_tolerance;
    job.input_rounding = precision.input_rounding;
    size_t elements = 0;
    for (size_t index = 0; index < inputs.size(); ++index) {
        job.stored.emplace_back(inputs[index], problem.tensors[index].dense_bytes());
        elements += op.reference.reads_stored ? 0 : problem.tensors[index].count();
    }
    scratch.resize(std::max(scratch.size(), elements));
    const bool has_real_output = is_float(problem.output().dtype) || !problem.output().quant.scales.empty();
    for (size_t index = 0, used = 0; index < inputs.size() && !op.reference.reads_stored; ++index) {
        dequantize(problem.tensors[index], inputs[index], has_real_output, scratch.data() + used);
        used += job.values.emplace_back(scratch.data() + used, problem.tensors[index].count()).size();
    }
    for (size_t index = 0; index < set.outputs.size(); ++index) {
        const auto count = static_cast<size_t>(problem.output(index).count());
        const DataSet::Output& place = set.outputs[index];
        ReferenceJob::Output& output = job.outputs.emplace_back();
        if (op.moves_data || has_exact_output(op, problem, index)) {
            output.moved = {block + place.values, count * problem.output(index).item_bytes()};
        } else {
            std::ranges::fill(output.values = {reinterpret_cast<double*>(block + place.values), count}, 0);
        }
        if (!op.moves_data) {
            std::ranges::fill(output.error_bounds = {reinterpret_cast<float*>(block + place.error_bounds), count}, 0);
        }
    }
    op.user ? op.user->compute(job, set.values) : op.reference.compute(job);
    if (op.is_product && !set.traits.survives_quantization) {
        allow_input_rounding(op, job, precision);
    }
    return job;
}

/// Lets each result lie anywhere up to the one for inputs whose subnormals the device has flushed.
void allow_for_flushing(const Operator& op, const ReferenceJob& job, DataSet set, const Precision& precision,
                        std::vector<double>& scratch) {
    const Problem& problem = job.problem;
    std::vector<std::vector<std::byte>> copies(job.stored.size());
    std::vector<const std::byte*> inputs;
    for (size_t index = 0; index < copies.size(); ++index) {
        copies[index] = with_subnormals_flushed(problem.tensors[index], job.stored[index], precision.device);
        inputs.push_back(copies[index].empty() ? job.stored[index].data() : copies[index].data());
    }
    if (std::ranges::all_of(copies, [](const std::vector<std::byte>& copy) { return copy.empty(); })) {
        return;
    }
    int64_t bytes = 0;
    set.outputs =
        place_answers(op, problem, [&](int64_t more) { return std::exchange(bytes, bytes + round_up(more, 64)); });
    std::vector<std::byte> block(bytes);
    allow_flushed_inputs(job, run_reference(op, problem, set, precision, inputs, block.data(), scratch), precision);
}

}  // namespace

Expectation expectation_of(const Operator& op, const Problem& problem, size_t index) {
    const TensorDesc& output = problem.output(index);
    if (op.moves_data) {
        return Expectation::bits;
    }
    if (has_exact_output(op, problem, index)) {
        return Expectation::exact;
    }
    if (!spec_of(op, output).indices_along.empty()) {
        return Expectation::indices;
    }
    return is_float(output.dtype) ? Expectation::bounded : Expectation::quantized;
}

std::vector<DataSet::Output> place_answers(const Operator& op, const Problem& problem,
                                           const std::function<int64_t(int64_t)>& reserve) {
    std::vector<DataSet::Output> places;
    for (const TensorDesc& output : problem.outputs()) {
        const bool is_stored = op.moves_data || has_exact_output(op, problem, places.size());
        const int64_t values = reserve(is_stored ? output.dense_bytes() : checked_mul(output.count(), 8));
        const int64_t bounds = reserve(op.moves_data ? 0 : checked_mul(output.count(), 4));
        places.push_back({values, bounds, bounds});
    }
    return places;
}

void compute_answers(const Operator& op, const Problem& problem, const DataSet& set, const Precision& precision,
                     const std::vector<const std::byte*>& inputs, std::byte* block, std::vector<double>& scratch) {
    if (problem.has_nothing_to_do()) {
        return;
    }
    const ReferenceJob job = run_reference(op, problem, set, precision, inputs, block, scratch);
    if (op.moves_data) {
        return;
    }
    allow_for_flushing(op, job, set, precision, scratch);
    allow_device_errors(op, job, precision);
    for (size_t index = 0; index < job.outputs.size(); ++index) {
        finish_output(problem, problem.output(index), job.outputs[index]);
    }
}

std::vector<Answer> answers_in(const Operator& op, const Problem& problem, const DataSet& set,
                               const std::vector<const std::byte*>& inputs, const std::byte* block,
                               const Allowance& allowance) {
    std::vector<Answer> answers;
    for (size_t index = 0; index < set.outputs.size(); ++index) {
        const TensorDesc& output = problem.output(index);
        const DataSet::Output& place = set.outputs[index];
        Answer& answer =
            answers.emplace_back(Answer{output, expectation_of(op, problem, index), set, block + place.values,
                                        reinterpret_cast<const float*>(block + place.error_bounds),
                                        reinterpret_cast<const float*>(block + place.typical_error_bounds), allowance});
        if (answer.kind == Expectation::indices) {
            answer.indexed = {&problem.tensors.front(), inputs.front(),
                              problem.integer(spec_of(op, output).indices_along)};
        }
    }
    return answers;
}

std::vector<Answer> OwnAnswers::compute(const Operator& op, const Problem& problem, const DataSet& like,
                                        const Precision& precision, const std::vector<const std::byte*>& inputs,
                                        const Allowance& allowance) {
    int64_t bytes = 0;
    set_ = like;
    set_.outputs =
        place_answers(op, problem, [&](int64_t more) { return std::exchange(bytes, bytes + round_up(more, 64)); });
    block_.resize(std::max<size_t>(block_.size(), bytes));
    compute_answers(op, problem, set_, precision, inputs, block_.data(), scratch_);
    return answers_in(op, problem, set_, inputs, block_.data(), allowance);
}

std::vector<std::byte> stored_answer(const Answer& answer) {
    if (answer.is_stored()) {
        return {answer.values, answer.values + answer.output.dense_bytes()};
    }
    std::vector<std::byte> stored(answer.output.dense_bytes());
    encode(answer.output.dtype, answer.exact(), answer.output.count(), stored.data());
    return stored;
}

}  // namespace aclbench
