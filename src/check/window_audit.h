#pragma once

#include <functional>
#include <set>

#include "check/trial.h"

namespace aclbench {

struct WindowAudit {
    /// For each output and each index of its buffer, the window that wrote it, or -1. Empty for a large output.
    std::vector<std::vector<int32_t>> writers;
    std::optional<Overlap> overlap;
};

/// Runs each window alone on the output as it was staged, so that overlapping writes show whatever the number of cores,
/// even where both write the same value. Leaves all their writes together in the output, which must be host memory.
/// Finding what was written takes a pass over the output, so on a large one windows that lie far apart share a pass.
WindowAudit audit_windows(const std::vector<StagedTensor*>& outputs, int64_t windows, const Liberties& liberties,
                          const std::function<void(int64_t)>& run_window);

/// Watches a host workspace while windows run one at a time. If windows of different threads both change a stretch of
/// it, they would trample each other when run together. A word or two is let pass, as it may be an atomic counter.
class WorkspaceAudit {
public:
    WorkspaceAudit(const void* workspace, int64_t bytes);

    void after_window(int thread);
    /// The first shared byte, if there is such a stretch.
    std::optional<int64_t> shared_byte() const;

private:
    const std::byte* workspace_;
    std::vector<std::byte> before_;
    /// For each byte, the thread that changed it first, or -1.
    std::vector<int16_t> owners_;
    std::set<int64_t> shared_;
};

}  // namespace aclbench
