#pragma once

#include "report/accuracy_table.h"
#include "report/findings.h"
#include "report/timing_table.h"
#include "results/status_counts.h"

namespace aclbench {

/// What the terminal and summary.md say of a run.
class RunSummary {
public:
    explicit RunSummary(const RunRecord& run) : run_(run) {}

    void add(const CaseRecord& record, size_t target);
    Document describe(const Targets& targets, bool complete) const;
    /// "Failed: 12 passed, 1 crashed."
    Phrase conclusion(bool complete) const;

    const StatusCounts& counts() const { return counts_; }
    /// Failures, regressions and, in a strict run, refusals.
    int64_t faults() const { return faults_; }

private:
    Table backend_table(const Targets& targets) const;

    const RunRecord& run_;
    Findings findings_;
    TimingTable timing_;
    AccuracyTable accuracy_;
    StatusCounts counts_;
    std::vector<StatusCounts> counts_by_target_;
    int64_t regressions_ = 0;
    int64_t faults_ = 0;
};

/// Whether the record makes the run exit with 1.
bool fails_run(const CaseRecord& record, const RunRecord& run);

}  // namespace aclbench
