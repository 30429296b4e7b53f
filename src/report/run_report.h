#pragma once

#include <string>

#include "report/conclusion.h"

namespace aclbench {

struct ReportedRun {
    Conclusion conclusion;
    /// See Evaluation::doubts.
    std::vector<std::string> doubts;
    /// See RunSummary::caveats.
    std::vector<Phrase> caveats;
    /// What summary.md says.
    Document summary;
};

/// Writes results.csv, summary.md, junit.xml and report.html from the folder's results.jsonl alone.
ReportedRun write_run_files(const std::string& folder);

/// The same, and prints the failures, the timing and accuracy tables and the summary to standard output.
ReportedRun report_run(const std::string& folder);

/// For a run that an error has ended, such as a lost device. It throws no InputError, as the disk may be what failed
/// and the first error is the one to tell.
void write_run_files_after_error(const std::string& folder);

}  // namespace aclbench
