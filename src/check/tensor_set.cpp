#include "check/tensor_set.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"
#include "device/host/host_device.h"

namespace aclbench {

TensorSet::TensorSet(Device& device, const Problem& problem, const Requirements& requirements, bool spares_memory)
    : device_(device), problem_(problem), requirements_(requirements), spares_memory_(spares_memory) {
    require_memory();
    pack_.tensors.resize(problem.tensors.size());
}

TensorSet::~TensorSet() {
    // Freed buffers go to a pool, so their pages are given back first.
    for (const auto& staged : current()) {
        if (staged && spares_memory_) {
            staged->buffer().discard();
        }
    }
}

size_t TensorSet::owner_of(size_t index) const {
    return std::max(index, problem_.alias_of(index).value_or(index));
}

void TensorSet::require_memory() const {
    const DeviceInfo& device = device_.info();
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
        total = checked_add(total, (spares_memory_ && device.has_guard_pages ? 1 : 2) * tensor.buffer_bytes());
    }
    if (total > device.memory_bytes) {
        throw OutOfMemory(
            fmt::format("the buffers take {}, and the device has {}", size(total), size(device.memory_bytes)));
    }
    // Besides its buffers or their host copies, a check holds two copies of the output.
    const int64_t on_host = total + 2 * problem_.output().dense_bytes();
    if (on_host > (int64_t{1} << 27) && on_host > available_host_memory()) {
        throw OutOfMemory(
            fmt::format("the buffers take {}, and the host has {} free", size(on_host), size(available_host_memory())));
    }
}

std::unique_ptr<StagedTensor> TensorSet::allocate(size_t index) const {
    const TensorDesc& tensor = problem_.tensors[index];
    const bool is_aliased = problem_.alias_of(index).has_value();
    // The last output's salt differs from every other. The first input's is 0, which makes its poisons the extremes.
    const int salt = is_aliased ? 0 : index + 1 < problem_.tensors.size() ? static_cast<int>(index % 22) : 23;
    using Tail = StagedTensor::TailLanes;
    const Tail tail = !requirements_.liberties.zero_tail_lanes    ? Tail::poison
                      : tensor.role != Role::output || is_aliased ? Tail::zeros
                                                                  : Tail::poison_then_zeros;
    return std::make_unique<StagedTensor>(
        device_, tensor, salt, BufferRequest{0, requirements_.alignment, edge_, requirements_.liberties.overread_bytes},
        tail);
}

void TensorSet::move_to(BufferRequest::Edge edge) {
    just_moved_ = edge != edge_ && !current().empty();
    edge_ = edge;
    for (const auto& left_behind : former()) {
        if (just_moved_ && left_behind) {
            left_behind->abandon(spares_memory_);  // A kernel that kept a pointer must find nothing of use there.
        }
    }
    for (size_t index = current().size(); index < problem_.tensors.size(); ++index) {
        current().push_back(has_own_buffer(index) ? allocate(index) : nullptr);
    }
    for (size_t index = 0; index < problem_.tensors.size(); ++index) {
        pack_.tensors[index] = {&problem_.tensors[index], (*this)[index].buffer().handle()};
    }
}

void TensorSet::renew_workspace(Poison poison) {
    if (requirements_.workspace_bytes > 0) {
        workspace_.reset();
        // As floats, the poisons are NaN, huge and hugely negative; as integers they are still far from zero.
        const bool whole_floats = requirements_.workspace_bytes % 4 == 0;
        workspace_desc_ = TensorDesc::dense("workspace", Role::output, whole_floats ? DType::f32 : DType::u8,
                                            {requirements_.workspace_bytes / (whole_floats ? 4 : 1)});
        const BufferRequest request{0, std::max<int64_t>(64, requirements_.alignment), edge_,
                                    requirements_.liberties.overread_bytes};
        workspace_ = std::make_unique<StagedTensor>(device_, workspace_desc_, 22, request);
        workspace_->load(nullptr, {poison, poison, poison});
        pack_.workspace = workspace_->buffer().handle();
    }
}

bool TensorSet::wrote_former_buffer(size_t index) {
    return just_moved_ && !former()[owner_of(index)]->is_untouched();
}

void TensorSet::publish_regions(Activity& activity) {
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

}  // namespace aclbench
