#pragma once

#include <string>
#include <vector>

#include "report/document.h"
#include "report/judged_run.h"

namespace aclbench {

/// The value of one of the case's keys as YAML, or `otherwise` if it has none.
std::string case_key(const CaseRecord& record, std::string_view key, const std::string& otherwise = "");

/// The name, if there is one, and the title.
std::string case_label(const CaseRecord& record);

/// The implementation, or nothing where its name says nothing.
std::string telling_impl(const CaseRecord& record);

/// "my-conv on DEVICE", with the implementation where that says more.
std::string ran_on(const CaseRecord& record);

/// "fail (mismatch)".
std::string status_and_reason(CaseStatus status, Reason reason);

Finding describe_failure(const CaseRecord& record);
/// The same for any record, with what its standing adds.
Finding describe_result(const JudgedRecord& judged);
/// The word that stands for the record: its status, or else "slower", "undecided" or "difference".
std::string badge_of(const JudgedRecord& judged);

/// Three significant digits, and no exponent for large numbers.
std::string format_figure(double figure);
/// 0.87 as "87%".
std::string format_share(double share);
/// "1.10x", and two significant digits below 0.1. The page's script has the same rule.
std::string format_ratio(double ratio);
/// "1.08 to 1.13".
std::string format_ratio_interval(double low, double high);
/// "1.10x (1.08 to 1.13)".
std::string format_ratio(const BaselineRatio& versus);
/// "12 passed, 1 failed".
std::string format_counts(const StatusCounts& counts);

}  // namespace aclbench
