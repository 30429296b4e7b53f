#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/targets.h"

namespace aclbench {

/// A few facts of every record of a run, by case. They let a record be held to its baseline's, wherever in the file
/// that one is.
class BaselineIndex {
public:
    struct Entry {
        size_t target = 0;
        std::string impl;
        bool passed = false;
        /// 0 if it was not timed.
        double median_ns = 0;
    };

    /// Reads the whole results file. `targets` must outlive it.
    BaselineIndex(const std::string& path, Targets& targets);

    /// The record that this one was timed against. Null if it has no ratio, or if the file lacks that record.
    const Entry* timed_against(const CaseRecord& record, size_t target) const;
    /// The baseline's pass that a candidate's record has to match. Null if the baseline did not pass the case, or if
    /// another implementation of the candidate matches that pass.
    const Entry* pass_to_match(const CaseRecord& record, size_t target) const;

private:
    const std::vector<Entry>& entries_of(const CaseRecord& record) const;

    const Targets& targets_;
    std::unordered_map<uint64_t, std::vector<Entry>> entries_by_id_;
};

}  // namespace aclbench
