#pragma once

#include <memory>
#include <optional>
#include <string>

#include "check/activity.h"
#include "check/case_data.h"
#include "device/host/scheduler.h"
#include "op/backend.h"

namespace aclbench {

/// One case on one implementation, as a worker receives it.
struct Job {
    Problem problem;
    Variant variant;
    bool padded_after_configure = false;
    Schedule schedule;
    std::optional<Tolerance> tolerance;
    DataLayout layout;
    /// Where a failing case's tensors are saved; empty for nowhere.
    std::string dump_folder;
    /// The worker makes it from the layout.
    std::shared_ptr<CaseData> data = nullptr;

    /// What `validate` and `configure` see first.
    Problem problem_at_configure() const {
        Problem seen = problem;
        for (TensorDesc& tensor : seen.tensors) {
            if (padded_after_configure) {
                tensor.set_padding({});
            }
        }
        return seen;
    }
};

/// What a worker keeps from one job to the next.
struct WorkerContext {
    Backend& backend;
    Device& device;
    Scheduler& scheduler;
    Activity& activity;
};

}  // namespace aclbench
