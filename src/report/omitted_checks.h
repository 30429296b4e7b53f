#pragma once

#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "results/record.h"

namespace aclbench {

/// Counts the cases that went without each check.
class OmittedChecks {
public:
    void add(const CaseRecord& record);
    /// One for each distinct phrase: "Left out in 3 cases: the window audit, as the output is sparse."
    std::vector<std::string> sentences() const;

private:
    std::map<std::string, std::unordered_set<uint64_t>> cases_by_phrase_;
};

}  // namespace aclbench
