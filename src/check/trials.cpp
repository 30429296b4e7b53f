#include "check/trials.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "check/device_errors.h"
#include "op/operator.h"

namespace aclbench {
namespace {

using Edge = BufferRequest::Edge;

/// Why no bound holds on this data for a kernel with the liberties that it has declared. Empty if one does.
std::string reason_to_leave_out(const DataSet& set, const KernelFixture& fixture, const Operator& op) {
    const Liberties& liberties = fixture.requirements().liberties;
    // Winograd spreads rounding error across a tile, so a huge neighbour drowns a small result.
    if (set.traits.uneven && liberties.error_factor > 1) {
        return "error_factor";
    }
    const bool rounds_to_f16_range = highest_value(liberties.input_rounding) < highest_value(DType::bf16);
    if (set.traits.needs_f32_range && (op.is_product || op.user) && rounds_to_f16_range) {
        return "input_rounding: " + dtype_name(liberties.input_rounding);
    }
    if (!is_narrow(liberties.accumulator)) {
        return {};
    }
    // In a narrow accumulator, a long sum of one sign stops growing.
    const double steps_per_output =
        op.flops(fixture.problem()) / static_cast<double>(fixture.problem().output().count());
    const bool stagnates =
        set.one_signed && steps_per_output > std::ldexp(1.0, precision_bits(liberties.accumulator) - 2);
    const bool overflows = set.traits.needs_f32_range && liberties.accumulator == DType::f16;
    return stagnates || overflows ? "accumulator: " + dtype_name(liberties.accumulator) : "";
}

/// Whether this data may hold or give infinities and NaNs in a type for which the device has none.
bool needs_missing_infinities(const DataSet& set, const KernelFixture& fixture) {
    const auto lacks = [&](const TensorDesc& tensor) {
        return treatment_of(tensor.dtype, fixture.device().arithmetic).lacks_infinities;
    };
    return (set.values != Values::usual || set.traits.needs_f32_range) &&
           std::ranges::any_of(fixture.problem().tensors, lacks);
}

/// 0 if the kernel's work is not split, or cannot be audited.
int64_t audited_windows(const KernelFixture& fixture, const WorkerContext& context, int64_t wanted,
                        std::vector<std::string>& omitted) {
    const int64_t windows = std::min(wanted, fixture.requirements().grid.cells());
    if (!context.device.info().capabilities.splits_windows || windows < 2) {
        return 0;
    }
    // The audit keeps two copies of the output's buffer.
    constexpr int64_t largest_buffer = int64_t{1} << 30;
    if (std::ranges::any_of(fixture.problem().outputs(), [&](const TensorDesc& output) {
            return output.buffer_bytes() > largest_buffer || StagedTensor::is_sparse(output, context.device.info());
        })) {
        const std::string note = "the window audit, as the output's buffer is very large";
        if (std::find(omitted.begin(), omitted.end(), note) == omitted.end()) {
            omitted.push_back(note);
        }
        return 0;
    }
    return windows;
}

}  // namespace

TrialPlan plan_trials(const KernelFixture& fixture, const Job& job, const WorkerContext& context, const Operator& op) {
    TrialPlan plan{{}, job.layout.omitted};
    std::vector<size_t> sets;
    for (size_t index = 0; index < job.layout.sets.size(); ++index) {
        const DataSet& set = job.layout.sets[index];
        if (const std::string liberty = reason_to_leave_out(set, fixture, op); index > 0 && !liberty.empty()) {
            plan.omitted.push_back(fmt::format("{} data, as the kernel declares {}", set.name, liberty));
        } else if (index > 0 && needs_missing_infinities(set, fixture)) {
            plan.omitted.push_back(fmt::format("{} data, as the device has no infinities", set.name));
        } else {
            sets.push_back(index);
        }
    }
    const auto add = [&](size_t set, Poison poison, Edge edge, int64_t windows = 0) -> Trial& {
        Trial& trial = plan.trials.emplace_back(Trial::poisoned(fixture.problem(), poison));
        trial.data_set = sets[set % sets.size()];
        trial.edge = edge;
        const int64_t wanted = windows > 0 && job.schedule.windows > 0 ? job.schedule.windows : windows;
        trial.audited_windows = audited_windows(fixture, context, wanted, plan.omitted);
        return trial;
    };

    // The first call has real data, since lazy set-up can make it the only wrong one.
    add(0, Poison::nan, Edge::front);
    add(0, Poison::high, Edge::back, 66).prepare = false;
    // A run on other inputs comes first, so a kernel that keeps something of them fails the next run.
    add(1, Poison::low, Edge::back).decoy = true;
    add(1, Poison::low, Edge::back).prepare = false;
    const int64_t own_windows = fixture.problem().threads > 1 ? std::max<int64_t>(3, fixture.planned_windows()) : 0;
    for (StagedTensor::Poisons& output :
         std::span(add(2, Poison::high, Edge::back, own_windows).poisons).subspan(job.problem.input_count())) {
        output.padding = output.bands = Poison::ordinary;
    }
    for (size_t set = 3; set < sets.size(); ++set) {
        add(set, Poison::nan, Edge::back);
    }
    plan.trials.back().is_last = true;
    // Last, since a write that leaves a trace gets a fuller diagnosis from any run before.
    plan.trials.back().read_only_inputs =
        context.device.info().capabilities.host_addressable && !fixture.requirements().liberties.input_padding_write;
    return plan;
}

TrialPlan plan_thread_audit(const KernelFixture& fixture, const WorkerContext& context) {
    TrialPlan plan;
    Trial trial = Trial::poisoned(fixture.problem(), Poison::high);
    trial.audited_windows = audited_windows(
        fixture, context, std::max<int64_t>(threads_for_audit, fixture.planned_windows()), plan.omitted);
    if (trial.audited_windows > 0) {
        plan.trials.push_back(std::move(trial));
    }
    return plan;
}

}  // namespace aclbench
