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

std::string uppercase(std::string word) {
    for (char& letter : word) {
        letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }
    return word;
}

std::string ratio_digits(double ratio) {
    const int decimals = ratio > 0 && ratio < 0.1 ? 1 - static_cast<int>(std::floor(std::log10(ratio))) : 2;
    return fmt::format("{:.{}f}", ratio, decimals);
}

std::string ran_as(const std::string& backend, const CaseRecord& record) {
    const std::string impl = telling_impl(record);
    return fmt::format("{}{} on {}", backend, impl.empty() ? "" : " (" + impl + ")", record.device);
}

std::string headline_of(const CaseRecord& record, const std::string& backend) {
    return fmt::format("{}   [{}]", case_label(record), ran_as(backend, record));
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
    return ran_as(record.backend, record);
}

std::string status_and_reason(CaseStatus status, Reason reason) {
    return status_name(status) + (reason == Reason::none ? "" : " (" + reason_name(reason) + ")");
}

Finding describe_failure(const CaseRecord& record) {
    const Verdict& verdict = record.verdict;
    Finding finding{{uppercase(status_name(verdict.status)), Tone::bad},
                    headline_of(record, record.backend),
                    detail_lines(verdict.detail),
                    record.repro};
    if (verdict.reason != Reason::none) {
        finding.lines.resize(std::max<size_t>(1, finding.lines.size()));
        finding.lines[0].insert(0, reason_name(verdict.reason) + (finding.lines[0].empty() ? "" : ": "));
    }
    if (!record.shrunk.is(Value::Kind::null) && !(record.shrunk == record.mapping)) {
        finding.lines.push_back("smallest failing case: " + record.shrunk.to_yaml());
    }
    return finding;
}

std::string badge_of(const JudgedRecord& judged) {
    switch (judged.standing) {
        case Standing::slower:
            return "slower";
        case Standing::maybe_slower:
        case Standing::not_compared:
            return "undecided";
        case Standing::difference:
            return "difference";
        default:
            return status_name(judged.record.verdict.status);
    }
}

Finding describe_result(const JudgedRecord& judged) {
    const CaseRecord& record = judged.record;
    Finding finding = describe_failure(record);
    finding.headline = headline_of(record, judged.backend_label);
    finding.badge = {uppercase(badge_of(judged)), judged.fails_run() ? Tone::bad : Tone::warning};
    if (judged.standing != Standing::accepted && record.time && record.time->versus) {
        finding.lines.insert(finding.lines.begin(),
                             fmt::format("takes {}, which is {} as long as {}", format_duration(record.time->median_ns),
                                         format_ratio(*record.time->versus), judged.baseline_label));
    }
    if (judged.standing == Standing::maybe_slower) {
        finding.lines.emplace_back("measuring again did not confirm it; try a longer --max-time or a quieter machine");
    } else if (judged.standing == Standing::not_compared) {
        finding.lines.emplace_back(record.time ? "the baseline passes, but has no time" : "it passes, but has no time");
    } else if (judged.standing == Standing::lost_pass) {
        finding.lines.emplace_back("the baseline passes this case");
    }
    return finding;
}

std::string format_figure(double figure) {
    return figure >= 999.5 && figure < 1e7 ? fmt::format("{:.0f}", figure) : fmt::format("{:.3g}", figure);
}

std::string format_share(double share) {
    return share >= 0.0995 && share < 100 ? fmt::format("{:.0f}%", 100 * share) : fmt::format("{:.2g}%", 100 * share);
}

std::string format_ratio(double ratio) {
    return ratio_digits(ratio) + 'x';
}

std::string format_ratio_interval(double low, double high) {
    return ratio_digits(low) + " to " + ratio_digits(high);
}

std::string format_ratio(const BaselineRatio& versus) {
    return fmt::format("{} ({})", format_ratio(versus.ratio), format_ratio_interval(versus.ci_low, versus.ci_high));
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
