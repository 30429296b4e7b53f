#include "check/allocation_audit.h"

#include <fmt/core.h>

#include "base/text.h"

namespace aclbench {

struct AllocationAudit::Allocation {
    /// The last output's salt, so that an element which the kernel never wrote is still known as such once it is
    /// copied.
    static constexpr int salt = 23;
    /// PyTorch's own allocator promises this much.
    static constexpr int64_t alignment = 64;

    Allocation(Device& device, DType dtype, int64_t elements, BufferRequest::Edge edge)
        : desc(TensorDesc::dense("a new tensor", Role::output, dtype, {elements})),
          staged(device, desc, salt, {0, alignment, edge}) {}

    TensorDesc desc;
    StagedTensor staged;
    bool is_audited = false;
};

std::vector<std::shared_ptr<AllocationAudit::Allocation>>& AllocationAudit::live_allocations() {
    static auto* live = new std::vector<std::shared_ptr<Allocation>>;  // Never destroyed: the device may go first.
    return *live;
}

AllocationAudit::AllocationAudit(AllocatingKernel& kernel, Device& device, Activity& activity, const Trial& trial)
    : kernel_(kernel), device_(device), activity_(activity), trial_(trial), first_region_(activity.region_count) {
    kernel.use_allocator(this);
}

AllocationAudit::~AllocationAudit() {
    kernel_.use_allocator(nullptr);
    activity_.region_count = first_region_;
    for (const std::shared_ptr<Allocation>& allocation : live_allocations()) {
        allocation->is_audited = true;  // After a failed run, its damage must not be charged to the next case.
    }
}

void AllocationAudit::audit_bands(Allocation& allocation) {
    if (std::exchange(allocation.is_audited, true) || finding_) {
        return;
    }
    const Damage damage = allocation.staged.audit(nullptr, nullptr);
    if (!damage.is_none()) {
        const bool is_after = damage.after.count > 0;
        finding_ = {DeviceFinding::Kind::out_of_bounds,
                    fmt::format("it wrote {} {} of a tensor that it allocated, which has {} of {}",
                                plural((is_after ? damage.after : damage.before).count, "element"),
                                is_after ? "past the end" : "before the start",
                                plural(allocation.desc.count(), "element"), dtype_name(allocation.desc.dtype))};
    }
}

void AllocationAudit::free_dropped_allocations() {
    std::erase_if(live_allocations(), [&](const std::shared_ptr<Allocation>& allocation) {
        if (allocation.use_count() > 1) {
            return false;
        }
        device_.finish();  // Work that uses it may still be queued.
        audit_bands(*allocation);
        return true;
    });
}

std::shared_ptr<void> AllocationAudit::allocate(DType dtype, int64_t elements) {
    // The system limits a process's memory mappings, and each allocation takes three.
    constexpr size_t most_alive = 1024;
    free_dropped_allocations();
    if (live_allocations().size() >= most_alive) {
        return nullptr;
    }
    const auto allocation = std::make_shared<Allocation>(device_, dtype, elements, trial_.edge);
    allocation->staged.load(nullptr, trial_.poisons.back());
    device_.finish();
    live_allocations().push_back(allocation);

    const Buffer& buffer = allocation->staged.buffer();
    // If the process ends in a guard page, the latest allocations are the ones that can be named.
    if (const int64_t room = std::ssize(activity_.regions) - first_region_;
        room > 0 && buffer.host_address() != nullptr) {
        Activity::Region& region = activity_.regions[first_region_ + count_++ % room];
        region = {{}, reinterpret_cast<uintptr_t>(buffer.host_address()), allocation->desc.buffer_bytes(), false};
        allocation->desc.name.copy(region.name.data(), region.name.size() - 1);
        activity_.region_count = first_region_ + static_cast<int32_t>(std::min(count_, room));
    }
    return {allocation, buffer.handle()};
}

std::optional<DeviceFinding> AllocationAudit::find_stray_write() {
    for (const std::shared_ptr<Allocation>& allocation : live_allocations()) {
        audit_bands(*allocation);
    }
    free_dropped_allocations();
    return finding_;
}

}  // namespace aclbench
