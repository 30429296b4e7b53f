#include "check/kernel_fixture.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"
#include "check/window_audit.h"
#include "check/write_protection.h"
#include "device/host/host_device.h"

namespace aclbench {

Problem Job::problem_at_configure() const {
    Problem seen = problem;
    if (padded_after_configure) {
        for (TensorDesc& tensor : seen.tensors) {
            tensor.set_padding({});
        }
    }
    return seen;
}

Trial Trial::poisoned(const Problem& problem, Poison poison) {
    Trial trial;
    trial.poisons.assign(problem.tensors.size(), {poison, poison, poison});
    trial.workspace = poison;
    return trial;
}

KernelFixture::KernelFixture(WorkerContext& context, const Job& job)
    : context_(context), job_(job), problem_(job.problem) {
    const Problem configured = job.problem_at_configure();
    {
        const CallMark call(context.activity, Activity::Call::configure);
        const double compiled_before = context.device.compile_ns();
        kernel_ = context.backend.configure(configured, job.variant);
        requirements_ = kernel_->requirements();
        settle_padding(configured);
        times_.compile_ns = context.device.compile_ns() - compiled_before;
        times_.configure_ns = std::max(0.0, call.elapsed_ns() - times_.compile_ns);
    }
    const auto& extents = requirements_.grid.extents;
    if (requirements_.workspace_bytes < 0 || *std::min_element(extents.begin(), extents.end()) < 1) {
        throw std::runtime_error("configure asked for a negative workspace or an empty grid of work");
    }
    require_memory();
    windows_ = plan_windows(requirements_.grid, problem_.threads, job.schedule);
    pack_.tensors.resize(problem_.tensors.size());
}

KernelFixture::~KernelFixture() {
    const CallMark call(context_.activity, Activity::Call::destroy);
    kernel_.reset();
    context_.activity.region_count = 0;
}

void KernelFixture::settle_padding(const Problem& configured) {
    problem_.grow_padding(requirements_.padding);
    problem_.padding_is_final = true;
    require(context_.backend.validate(problem_, job_.variant));
    if (problem_.tensors != configured.tensors) {
        kernel_->adopt_final(problem_);
        requirements_ = kernel_->requirements();
    }
}

void KernelFixture::require_memory() const {
    const DeviceInfo& device = context_.device.info();
    const auto size = [](int64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
    int64_t total = requirements_.workspace_bytes;
    for (const TensorDesc& tensor : problem_.tensors) {
        if (StagedTensor::is_sparse(tensor, device)) {
            total = checked_add(total, 2 * 8192 * tensor.count());
            continue;
        }
        if (tensor.buffer_bytes() > device.max_buffer_bytes) {
            throw OutOfMemory(fmt::format("{} takes {}, and the device's largest buffer is {}", tensor.name,
                                          size(tensor.buffer_bytes()), size(device.max_buffer_bytes)));
        }
        total = checked_add(total, 2 * tensor.buffer_bytes());  // One buffer at each edge.
    }
    if (total > device.memory_bytes) {
        throw OutOfMemory(
            fmt::format("the buffers take {}, and the device has {}", size(total), size(device.memory_bytes)));
    }
    // Besides its buffers or their host copies, a check holds two copies of the output.
    const int64_t on_host = total + 2 * problem_.output().count() * problem_.output().item_bytes();
    if (on_host > (int64_t{1} << 27) && on_host > available_host_memory()) {
        throw OutOfMemory(
            fmt::format("the buffers take {}, and the host has {} free", size(on_host), size(available_host_memory())));
    }
}

void KernelFixture::move_to(BufferRequest::Edge edge) {
    just_moved_ = edge != staged_.edge && !current().empty();
    staged_.edge = edge;
    if (just_moved_) {
        for (const auto& left_behind : former()) {  // A remembered pointer must find nothing of use.
            if (left_behind) {
                left_behind->load(nullptr, {});
            }
        }
    }
    Place& place = current();
    const BufferRequest request{0, requirements_.alignment, edge, requirements_.liberties.overread_bytes};
    for (size_t index = place.size(); index < problem_.tensors.size(); ++index) {
        const bool shared = problem_.in_place && index == 0;
        // The output's salt differs from every input's. The first input's is 0, which makes its poisons the extremes.
        const int salt = index + 1 < problem_.tensors.size() ? static_cast<int>(index % 22)
                         : problem_.in_place                 ? 0
                                                             : 23;
        place.push_back(
            shared ? nullptr : std::make_unique<StagedTensor>(context_.device, problem_.tensors[index], salt, request));
    }
    for (size_t index = 0; index < place.size(); ++index) {
        pack_.tensors[index] = {&problem_.tensors[index],
                                (place[index] ? place[index] : place.back())->buffer().handle()};
    }
}

const std::byte* KernelFixture::staged_elements(size_t index) const {
    if (index + 1 == problem_.tensors.size()) {
        return problem_.in_place ? staged_elements(0) : nullptr;
    }
    const bool withheld = staged_.decoy && problem_.tensors[index].role != Role::constant;
    return withheld ? nullptr : context_.block + job_.data.sets[staged_.data_set].inputs[index];
}

void KernelFixture::load_tensor(size_t index) {
    StagedTensor::Poisons poisons = staged_.poisons[index];
    if (staged_.decoy && (problem_.in_place || problem_.tensors[index].role != Role::output)) {
        poisons.elements = Poison::zero;
    }
    if (current()[index]) {
        current()[index]->load(staged_elements(index), poisons);
    }
}

void KernelFixture::stage(const Trial& trial) {
    move_to(trial.edge);
    staged_ = trial;
    for (size_t index = 0; index < problem_.tensors.size(); ++index) {
        load_tensor(index);
    }
    if (trial.prepare) {
        prepare();
    } else {
        publish_regions();
    }
}

void KernelFixture::restage_output() {
    load_tensor(problem_.tensors.size() - 1);
}

void KernelFixture::prepare() {
    if (requirements_.workspace_bytes > 0) {
        workspace_.reset();
        // As floats, the poisons are NaN, huge and hugely negative; as integers they are still far from zero.
        const bool whole_floats = requirements_.workspace_bytes % 4 == 0;
        workspace_desc_ = TensorDesc::dense("workspace", Role::output, whole_floats ? DType::f32 : DType::u8,
                                            {requirements_.workspace_bytes / (whole_floats ? 4 : 1)});
        const BufferRequest request{0, std::max<int64_t>(64, requirements_.alignment), staged_.edge,
                                    requirements_.liberties.overread_bytes};
        workspace_ = std::make_unique<StagedTensor>(context_.device, workspace_desc_, 22, request);
        workspace_->load(nullptr, {staged_.workspace, staged_.workspace, staged_.workspace});
        pack_.workspace = workspace_->buffer().handle();
    }
    publish_regions();
    const CallMark call(context_.activity, Activity::Call::prepare);
    kernel_->prepare(pack_);
    context_.device.finish();
    if (times_.prepare_ns == 0) {
        times_.prepare_ns = call.elapsed_ns();
    }
}

void KernelFixture::publish_regions() {
    Activity& activity = context_.activity;
    activity.region_count = 0;
    const auto publish = [&](const std::unique_ptr<StagedTensor>& staged, bool is_former) {
        if (staged && staged->buffer().host_address() != nullptr &&
            activity.region_count < std::ssize(activity.regions)) {
            Activity::Region& region = activity.regions[activity.region_count++];
            region = {{},
                      reinterpret_cast<uintptr_t>(staged->buffer().host_address()),
                      staged->desc().buffer_bytes(),
                      is_former};
            staged->desc().name.copy(region.name.data(), region.name.size() - 1);
        }
    };
    publish(workspace_, false);
    for (const auto& staged : current()) {
        publish(staged, false);
    }
    for (const auto& staged : former()) {
        publish(staged, true);
    }
}

Observation KernelFixture::run(const Trial& trial) {
    stage(trial);
    WriteProtection protection;
    for (size_t index = 0; trial.read_only_inputs && index + 1 < current().size(); ++index) {
        if (const auto& input = current()[index]) {
            protection.protect(input->buffer().host_address(), input->desc().buffer_bytes());
        }
    }
    const bool first = times_.first_run_ns == 0;
    if (trial.audited_windows > 0) {
        const std::vector<Window> windows = split_grid(requirements_.grid, trial.audited_windows);
        const int64_t workspace_bytes = requirements_.workspace_bytes;
        const bool watched = problem_.threads > 1 && workspace_bytes <= (int64_t{1} << 22) / std::ssize(windows);
        WorkspaceAudit workspace(pack_.workspace, watched ? workspace_bytes : 0);
        WindowAudit audit =
            audit_windows(staged_output(), std::ssize(windows), requirements_.liberties, [&](int64_t window) {
                const CallMark call(context_.activity, Activity::Call::run);
                const auto thread = static_cast<int>(window % problem_.threads);
                kernel_->run(pack_, windows[window], thread);
                context_.device.finish();
                workspace.after_window(thread);
            });
        Observation seen = inspect();
        seen.windows = std::ssize(windows);
        seen.writers = std::move(audit.writers);
        seen.overlap = audit.overlap;
        seen.shared_workspace_byte = workspace.shared_byte();
        return seen;
    }
    {
        const CallMark call(context_.activity, first ? Activity::Call::first_run : Activity::Call::run);
        launch();
        context_.device.finish();
        times_.first_run_ns = first ? call.elapsed_ns() : times_.first_run_ns;
    }
    return inspect();
}

Observation KernelFixture::inspect() {
    Observation seen;
    seen.findings = context_.device.take_findings();
    seen.output = scratch_memory(problem_.output().count() * problem_.output().item_bytes());
    seen.damage.resize(problem_.tensors.size() + 1);
    // The output is read first, so that work which outlives the call has the least time to finish.
    Damage& output_damage = seen.damage[problem_.tensors.size() - 1];
    output_damage = staged_output().audit(nullptr, seen.output->data());
    if (requirements_.liberties.padding_write) {
        output_damage.padding.clear();
    }
    for (size_t index = 0; index + 1 < problem_.tensors.size(); ++index) {
        if (current()[index]) {
            seen.damage[index] = current()[index]->audit(staged_elements(index), nullptr);
        }
        if (requirements_.liberties.input_padding_write) {
            seen.damage[index].padding.clear();
        }
    }
    if (workspace_) {
        seen.damage.back() = workspace_->audit(nullptr, nullptr);
    }
    if (!staged_.decoy) {
        seen.comparison = compare(answer(), seen.output->data());
    }
    // Only worth a look when the output is wrong: a kernel that wrote there has left this one unwritten.
    seen.wrote_former_output = just_moved_ && !seen.comparison.wrong.empty() && !former().back()->is_untouched();
    return seen;
}

Answer KernelFixture::answer() const {
    return {problem_.output(), job_.data.sets[staged_.data_set], context_.block, job_.tolerance,
            requirements_.liberties};
}

}  // namespace aclbench
