#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "model/model_timing.h"
#include "session/recorder.h"

namespace aclbench {

/// Turns what became of a model into records: one for each node, and then one for the whole.
class ModelRecorder {
public:
    /// Both must outlive it. `command` reruns the model.
    ModelRecorder(const std::vector<Target>& targets, Recorder& recorder, std::string command)
        : targets_(targets), recorder_(recorder), command_(std::move(command)) {}

    /// `name` is the model's, with its data set if it has several.
    std::vector<CaseRecord> records_of(const std::string& name, ModelColumn& column);

private:
    CaseRecord node_record(const PlacedModel& model, size_t index, ModelResult::CheckedNode& checked);
    CaseRecord whole_record(const std::string& name, const ModelColumn& column) const;

    const std::vector<Target>& targets_;
    Recorder& recorder_;
    std::string command_;
    /// Of the records so far. See `result_key`.
    std::unordered_set<uint64_t> keys_;
};

}  // namespace aclbench
