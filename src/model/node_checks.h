#pragma once

#include <string>
#include <vector>

#include "model/placed_model.h"

namespace aclbench {

/// What running a model has shown so far.
struct ModelResult {
    struct CheckedNode {
        Outcome outcome;
        /// If its inputs were saved, the value of `data` with which a case gets them.
        Value data = {};
    };

    /// In the graph's order. An interrupted run has fewer than the graph.
    std::vector<CheckedNode> nodes;
    /// A failure that belongs to no node, such as a wrong copy.
    Verdict verdict;
    /// The model's outputs. The reference's results stand in for those of a node that did not pass.
    std::vector<Items> outputs;
    std::optional<Timing> time;
    /// For each step of the plan, if the model was timed.
    std::vector<double> step_ns;
    int64_t weight_bytes = 0;

    bool all_passed() const;
};

/// Runs the model a step at a time, and judges each node on the inputs that it got. The inputs of the first nodes that
/// fail are saved under `folder`. Throws InputError and Interrupted.
void check_nodes(const PlacedModel& model, CaseRunner& runner, const std::string& folder, ModelResult& result);

}  // namespace aclbench
