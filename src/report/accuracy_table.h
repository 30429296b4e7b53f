#pragma once

#include <map>

#include "report/case_rows.h"
#include "report/document.h"
#include "report/targets.h"

namespace aclbench {

/// The errors of the cases that passed: of each case in a small run, otherwise the worst for each operator and type.
/// An operator and type whose cases are all exact always takes one row.
class AccuracyTable {
public:
    void add(const CaseRecord& record, size_t target);
    void describe(const Targets& targets, Document& document) const;

private:
    using WorstByTarget = std::map<size_t, Accuracy>;

    CaseRows rows_{30};
    std::map<std::string, WorstByTarget> groups_;
};

}  // namespace aclbench
