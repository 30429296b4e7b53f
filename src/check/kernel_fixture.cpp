#include "check/kernel_fixture.h"

#include <algorithm>

#include "check/allocation_audit.h"
#include "check/kept_inputs.h"
#include "check/window_audit.h"
#include "check/write_protection.h"

namespace aclbench {

KernelFixture::KernelFixture(WorkerContext& context, const Job& job)
    : context_(context), job_(job), configured_(context, job) {
    times_ = {configured_.configure_ns, configured_.compile_ns};
    tensors_.emplace(context.device, problem(), requirements(), job.layout.is_streamed);
}

KernelFixture::~KernelFixture() {
    configured_.destroy();
    context_.activity.region_count = 0;
}

const std::byte* KernelFixture::staged_elements(size_t index) const {
    if (problem().tensors[index].role == Role::output) {
        const std::optional<size_t> input = problem().alias_of(index);
        return input ? staged_elements(*input) : nullptr;
    }
    const bool withheld = staged_.decoy && problem().tensors[index].role != Role::constant &&
                          !keeps_its_data(data().op(), problem(), index);
    return withheld ? nullptr : data().input(staged_.data_set, index);
}

void KernelFixture::load_tensor(size_t index) {
    StagedTensor::Poisons poisons = staged_.poisons[index];
    if (staged_.decoy && (problem().alias_of(index) || problem().tensors[index].role != Role::output)) {
        poisons.elements = Poison::zero;
    }
    if (tensors_->has_own_buffer(index)) {
        staged(index).load(staged_elements(index), poisons);
    }
}

void KernelFixture::stage(const Trial& trial) {
    tensors_->move_to(trial.edge);
    staged_ = trial;
    for (size_t index = 0; index < problem().tensors.size(); ++index) {
        load_tensor(index);
    }
    if (trial.prepare) {
        tensors_->renew_workspace(trial.workspace);
    }
    tensors_->publish_regions(context_.activity);
    if (trial.prepare) {
        const CallMark call(context_.activity, Activity::Call::prepare);
        configured_.kernel->prepare(tensors_->pack());
        context_.device.finish();
        times_.prepare_ns = times_.prepare_ns == 0 ? call.elapsed_ns() : times_.prepare_ns;
    }
}

void KernelFixture::restage_outputs() {
    for (size_t index = problem().input_count(); index < problem().tensors.size(); ++index) {
        load_tensor(index);
    }
}

Observation KernelFixture::run_under_audit(int64_t wanted_windows) {
    const std::vector<Window> windows = split_grid(requirements().grid, wanted_windows);
    const int64_t workspace_bytes = requirements().workspace_bytes;
    const bool watched = problem().threads > 1 && workspace_bytes <= (int64_t{1} << 22) / std::ssize(windows);
    WorkspaceAudit workspace(tensors_->pack().workspace, watched ? workspace_bytes : 0);
    std::vector<StagedTensor*> outputs;
    for (size_t index = 0; index < problem().outputs().size(); ++index) {
        outputs.push_back(&staged_output(index));
    }
    WindowAudit audit = audit_windows(outputs, std::ssize(windows), requirements().liberties, [&](int64_t window) {
        const CallMark call(context_.activity, Activity::Call::run);
        const auto thread = static_cast<int>(window % problem().threads);
        configured_.kernel->run(tensors_->pack(), windows[window], thread);
        context_.device.finish();
        workspace.after_window(thread);
    });
    Observation seen = inspect();
    seen.windows = std::ssize(windows);
    for (size_t index = 0; index < outputs.size(); ++index) {
        seen.outputs[index].writers = std::move(audit.writers[index]);
    }
    seen.overlap = audit.overlap;
    seen.shared_workspace_byte = workspace.shared_byte();
    return seen;
}

Observation KernelFixture::run(const Trial& trial) {
    stage(trial);
    WriteProtection protection;
    for (size_t index = 0; trial.read_only_inputs && index < problem().input_count(); ++index) {
        if (tensors_->has_own_buffer(index) && problem().tensors[index].span > 0) {
            protection.protect(staged(index).buffer().host_address(), problem().tensors[index].buffer_bytes());
        }
    }
    if (trial.audited_windows > 0) {
        return run_under_audit(trial.audited_windows);
    }
    // The last trial goes without, so that the kernel is also checked exactly as it is timed.
    std::optional<AllocationAudit> allocations;
    if (allocating_ != nullptr && !trial.is_last) {
        allocations.emplace(*allocating_, context_.device, context_.activity, trial);
    }
    {
        const bool first = times_.first_run_ns == 0;
        const CallMark call(context_.activity, first ? Activity::Call::first_run : Activity::Call::run);
        configured_.launch(tensors_->pack());
        context_.device.finish();
        times_.first_run_ns = first ? call.elapsed_ns() : times_.first_run_ns;
    }
    Observation seen = inspect();
    if (const std::optional<DeviceFinding> stray = allocations ? allocations->find_stray_write() : std::nullopt) {
        seen.findings.push_back(*stray);
    }
    return seen;
}

void KernelFixture::launch() {
    if (allocating_ != nullptr) {
        allocating_->run_without_copy(tensors_->pack());
    } else {
        configured_.launch(tensors_->pack());
    }
}

void KernelFixture::copy_results() {
    if (allocating_ != nullptr) {
        allocating_->copy_results();
        context_.device.finish();
    }
}

Observation KernelFixture::inspect() {
    const Liberties& liberties = requirements().liberties;
    const size_t inputs = problem().input_count();
    Observation seen;
    seen.findings = context_.device.take_findings();
    seen.damage.resize(problem().tensors.size() + 1);
    // The outputs are read first, so that work which outlives the call has the least time to finish.
    std::vector<const std::byte*> results;
    for (size_t index = inputs; index < problem().tensors.size(); ++index) {
        const auto& elements = seen.outputs.emplace_back().elements =
            scratch_memory(problem().tensors[index].dense_bytes());
        seen.damage[index] = staged(index).audit(nullptr, elements->data());
        results.push_back(elements->data());
        if (liberties.padding_write) {
            seen.damage[index].padding.clear();
        }
    }
    for (size_t index = 0; index < inputs; ++index) {
        if (tensors_->has_own_buffer(index)) {
            seen.damage[index] = staged(index).audit(staged_elements(index), nullptr);
        }
        if (liberties.input_padding_write) {
            seen.damage[index].padding.clear();
        }
    }
    if (StagedTensor* workspace = tensors_->workspace()) {
        seen.damage.back() = workspace->audit(nullptr, nullptr);
    }
    std::vector<Comparison> comparisons =
        staged_.decoy ? std::vector<Comparison>() : data().compare(staged_.data_set, results, allowance());
    for (size_t index = 0; index < comparisons.size(); ++index) {
        Observation::Output& output = seen.outputs[index];
        output.comparison = std::move(comparisons[index]);
        // A kernel that wrote to the former buffer leaves wrong values in this one, so only then is that checked.
        output.wrote_former_buffer = !output.comparison.wrong.empty() && tensors_->wrote_former_buffer(inputs + index);
    }
    return seen;
}

}  // namespace aclbench
