#pragma once

#include <string>

#include "results/record.h"

namespace aclbench {

/// Writes results.csv, summary.md, junit.xml and report.html from the folder's results.jsonl alone, and prints the
/// failures, the timing and accuracy tables and the summary to standard output.
void report_run(const std::string& folder);

/// A failure as the terminal shows it: the FAIL line, the detail and the rerun line.
std::string format_failure(const CaseRecord& record);

}  // namespace aclbench
