#pragma once

#include <vector>

#include "model/node_checks.h"
#include "session/baseline.h"
#include "session/timed_outcomes.h"

namespace aclbench {

/// One backend under test with its model.
struct ModelColumn {
    PlacedModel model;
    ModelResult result = {};
};

/// Times each distinct case of a kernel that is not built in, for a moment and on changing values. A whole inference
/// repeats one input, so it cannot tell a kernel that remembers its results.
void audit_timed_nodes(CaseRunner& runner, const TimingSettings& settings, ModelColumn& column);

/// Times whole inferences of the columns in which everything passed, each in turn with its baseline, and then each
/// step. A column that fails meanwhile gets that verdict instead. The runner only runs the calibration probes.
void time_models(CaseRunner& runner, const Baseline& baseline, TimingSettings settings,
                 std::vector<ModelColumn>& columns);

}  // namespace aclbench
