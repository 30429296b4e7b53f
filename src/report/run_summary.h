#pragma once

#include "report/accuracy_table.h"
#include "report/findings.h"
#include "report/model_tables.h"
#include "report/omitted_checks.h"
#include "report/timing_table.h"

namespace aclbench {

/// What the terminal and summary.md say of a run.
class RunSummary {
public:
    explicit RunSummary(const JudgedRun& run) : run_(run) {}

    void add(const JudgedRecord& judged);
    /// The warnings, and the checks that were left out.
    std::vector<Phrase> caveats() const;
    Document describe(const Conclusion& conclusion) const;

private:
    Table backend_table() const;

    const JudgedRun& run_;
    Findings findings_;
    ModelTables models_;
    TimingTable timing_;
    AccuracyTable accuracy_;
    OmittedChecks omitted_checks_;
};

}  // namespace aclbench
