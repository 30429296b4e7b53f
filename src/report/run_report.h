#pragma once

#include <string>

#include "report/document.h"
#include "results/record.h"
#include "results/status_counts.h"

namespace aclbench {

struct ReportedRun {
    StatusCounts counts;
    /// Records that fail the run: failures, regressions and, in a strict run, refusals.
    int64_t faults = 0;
    bool complete = false;
    /// What summary.md says.
    Document summary;
};

/// Writes results.csv, summary.md, junit.xml and report.html from the folder's results.jsonl alone.
ReportedRun write_run_files(const std::string& folder);

/// The same, and prints the failures, the timing and accuracy tables and the summary to standard output.
ReportedRun report_run(const std::string& folder);

/// A failure as the terminal shows it: the FAIL line, the detail and the rerun line, each ending in a newline.
std::string format_failure(const CaseRecord& record);

}  // namespace aclbench
