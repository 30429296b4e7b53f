#include "report/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "base/text.h"

namespace aclbench {
namespace {

/// Source code in backticks has semicolons of its own.
size_t end_of_clause(std::string_view line) {
    size_t end = line.find("; ");
    while (end != std::string_view::npos && std::ranges::count(line.substr(0, end), '`') % 2 == 1) {
        end = line.find("; ", end + 1);
    }
    return end;
}

/// What went wrong gets a line of its own. The other clauses share lines, and a compiler's log keeps its own.
std::vector<std::string> detail_lines(std::string_view detail) {
    constexpr size_t line_width = 110;
    constexpr size_t most_lines = 30;
    std::vector<std::string> lines;
    bool may_join = false;
    while (!detail.empty() && lines.size() < most_lines) {
        const std::string_view line = detail.substr(0, detail.find('\n'));
        const std::string_view clause = line.substr(0, end_of_clause(line));
        const bool ends_line = clause.size() == line.size();
        if (may_join && lines.back().size() + clause.size() < line_width) {
            lines.back().append("; ").append(clause);
        } else if (!clause.empty()) {
            lines.emplace_back(clause);
        }
        may_join = !ends_line && lines.size() > 1;
        detail.remove_prefix(std::min(detail.size(), clause.size() + (ends_line ? 1 : 2)));
    }
    if (!detail.empty()) {
        lines.emplace_back("(the rest is in results.jsonl)");
    }
    return lines;
}

}  // namespace

std::string case_key(const CaseRecord& record, std::string_view key, const std::string& otherwise) {
    const Value* value = record.mapping.find(key);
    return value == nullptr ? otherwise : value->to_yaml();
}

std::string case_label(const CaseRecord& record) {
    return record.name.empty() ? record.title : record.name + ": " + record.title;
}

std::string telling_impl(const CaseRecord& record) {
    return record.impl == record.backend || record.impl == "default" ? "" : record.impl;
}

std::string ran_on(const CaseRecord& record) {
    const std::string impl = telling_impl(record);
    return fmt::format("{}{} on {}", record.backend, impl.empty() ? "" : " (" + impl + ")", record.device);
}

std::string status_and_reason(CaseStatus status, Reason reason) {
    return status_name(status) + (reason == Reason::none ? "" : " (" + reason_name(reason) + ")");
}

bool is_regression(const CaseRecord& record) {
    return record.time && record.time->versus && record.time->versus->regression;
}

Finding describe_failure(const CaseRecord& record) {
    const Verdict& verdict = record.verdict;
    Finding finding{{status_name(verdict.status), Tone::bad},
                    fmt::format("{}   [{}]", case_label(record), ran_on(record)),
                    detail_lines(verdict.detail),
                    record.repro};
    if (record.time && record.time->versus && !is_failure(verdict.status)) {
        const BaselineRatio& versus = *record.time->versus;
        finding.badge.text = "slower";
        finding.lines = {fmt::format("takes {}, which is {} as long as {}", format_duration(record.time->median_ns),
                                     format_ratio(versus.ratio, versus.ci_low, versus.ci_high), versus.baseline)};
    } else if (verdict.reason != Reason::none) {
        finding.lines.resize(std::max<size_t>(1, finding.lines.size()));
        finding.lines[0].insert(0, reason_name(verdict.reason) + (finding.lines[0].empty() ? "" : ": "));
    }
    if (!record.shrunk.is(Value::Kind::null) && !(record.shrunk == record.mapping)) {
        finding.lines.push_back("smallest failing case: " + record.shrunk.to_yaml());
    }
    for (char& letter : finding.badge.text) {
        letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }
    return finding;
}

std::string format_figure(double figure) {
    return figure >= 999.5 && figure < 1e7 ? fmt::format("{:.0f}", figure) : fmt::format("{:.3g}", figure);
}

std::string format_share(double share) {
    return share >= 0.0995 && share < 100 ? fmt::format("{:.0f}%", 100 * share) : fmt::format("{:.2g}%", 100 * share);
}

std::string format_ratio(double ratio, double low, double high) {
    const int digits = ratio < 0.1 ? 4 : 2;
    return fmt::format("{0:.{3}f}x ({1:.{3}f} to {2:.{3}f})", ratio, low, high, digits);
}

std::string format_counts(const StatusCounts& counts) {
    constexpr std::array<const char*, all_statuses.size()> words{"passed",  "failed",      "crashed", "timed out",
                                                                 "invalid", "unsupported", "skipped", "known to fail"};
    std::vector<std::string> parts;
    for (const CaseStatus status : all_statuses) {
        if (counts.of(status) > 0 || status == CaseStatus::pass) {
            parts.push_back(fmt::format("{} {}", counts.of(status), words[static_cast<size_t>(status)]));
        }
    }
    return join(parts);
}

}  // namespace aclbench
