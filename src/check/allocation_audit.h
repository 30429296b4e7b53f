#pragma once

#include <optional>

#include "check/activity.h"
#include "check/trial.h"
#include "op/allocating_kernel.h"

namespace aclbench {

/// Serves a kernel's own allocations during one trial, and finds writes outside them.
class AllocationAudit final : public GuardedAllocator {
public:
    /// All arguments must outlive the audit, and the device all that the kernel keeps.
    AllocationAudit(AllocatingKernel& kernel, Device& device, Activity& activity, const Trial& trial);
    AllocationAudit(const AllocationAudit&) = delete;
    AllocationAudit& operator=(const AllocationAudit&) = delete;
    ~AllocationAudit();

    std::shared_ptr<void> allocate(DType dtype, int64_t elements) override;
    /// Follows the run.
    std::optional<DeviceFinding> find_stray_write();

private:
    struct Allocation;

    /// Those of every audit so far that have not been freed.
    static std::vector<std::shared_ptr<Allocation>>& live_allocations();
    void audit_bands(Allocation& allocation);
    void free_dropped_allocations();

    AllocatingKernel& kernel_;
    Device& device_;
    Activity& activity_;
    const Trial& trial_;
    int32_t first_region_;
    int64_t count_ = 0;
    std::optional<DeviceFinding> finding_;
};

}  // namespace aclbench
