#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/record.h"

namespace aclbench {

/// Numbers a run's backends and devices, which are the columns of its tables.
class Targets {
public:
    explicit Targets(const RunRecord& run);

    /// Adds one that the run's first line did not name.
    size_t index_of(const CaseRecord& record);

    size_t size() const { return targets_.size(); }
    const TargetRecord& operator[](size_t index) const { return targets_[index]; }
    /// The name that tables show. Where records say "mine #2", this says what differs, as in "mine (libold.so)".
    std::string backend_label(const std::string& backend) const;
    /// The backend, and the device too if the backend has several.
    std::string label(size_t index) const;

private:
    std::vector<TargetRecord> targets_;
    /// Only backends that share their name have an entry.
    std::map<std::string, std::string> labels_;
};

}  // namespace aclbench
