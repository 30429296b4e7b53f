#pragma once

#include <functional>

#include "check/rig.h"

namespace aclbench {

struct WindowAudit {
    /// For each index of the output's buffer, the window that wrote it, or -1.
    std::vector<int32_t> writers;
    std::optional<Overlap> overlap;
};

/// Runs each window alone on the output as it was staged, so that overlapping writes show whatever the number of cores,
/// even where both write the same value. Leaves all their writes together in the output, which must be host memory.
WindowAudit audit_windows(StagedTensor& output, int64_t windows, const Liberties& liberties,
                          const std::function<void(int64_t)>& run_window);

}  // namespace aclbench
