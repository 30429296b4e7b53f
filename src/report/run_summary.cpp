#include "report/run_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/wording.h"

namespace aclbench {

bool fails_run(const CaseRecord& record, const RunRecord& run) {
    const CaseStatus status = record.verdict.status;
    if (status == CaseStatus::invalid || status == CaseStatus::unsupported) {
        const Value* strict = run.settings.find("strict");
        return strict != nullptr && *strict == Value(true);
    }
    return is_failure(status) || is_regression(record);
}

void RunSummary::add(const CaseRecord& record, size_t target) {
    findings_.add(record, target);
    timing_.add(record, target);
    accuracy_.add(record, target);
    counts_.add(record.verdict.status);
    counts_by_target_.resize(std::max(counts_by_target_.size(), target + 1));
    counts_by_target_[target].add(record.verdict.status);
    regressions_ += is_regression(record) ? 1 : 0;
    faults_ += fails_run(record, run_) ? 1 : 0;
}

Table RunSummary::backend_table(const Targets& targets) const {
    Table table{{{"backend", Table::Align::left}, {"device", Table::Align::left}}, {}};
    for (const CaseStatus status : all_statuses) {
        table.columns.push_back({status_name(status)});
    }
    for (size_t target = 0; target < targets.size(); ++target) {
        const StatusCounts counts = target < counts_by_target_.size() ? counts_by_target_[target] : StatusCounts{};
        std::vector<Phrase> row{{targets[target].backend}, {targets[target].device}};
        for (const CaseStatus status : all_statuses) {
            const int64_t count = counts.of(status);
            const bool shown = counts_.of(status) > 0 || status == CaseStatus::pass;
            row.push_back(
                {shown ? std::to_string(count) : "", count > 0 && is_failure(status) ? Tone::bad : Tone::plain});
        }
        table.rows.push_back(std::move(row));
    }
    return table;
}

Phrase RunSummary::conclusion(bool complete) const {
    std::string counts = format_counts(counts_);
    if (regressions_ > 0) {
        counts += fmt::format(", {} slower than the baseline allows", regressions_);
    }
    if (!complete) {
        return {fmt::format("INTERRUPTED: {} so far. The run was interrupted, so cases are missing.", counts),
                Tone::bad};
    }
    if (faults_ > 0) {
        const bool by_strictness = counts_.failures() + regressions_ == 0;
        return {fmt::format("FAILED{}: {}.", by_strictness ? " under --strict" : "", counts), Tone::bad};
    }
    if (!counts_.anything_ran()) {
        return {fmt::format("NOTHING RAN: {}.", counts), Tone::warning};
    }
    return {fmt::format("OK: {}.", counts), Tone::good};
}

Document RunSummary::describe(const Targets& targets, bool complete) const {
    Document document;
    findings_.describe_failures(targets, document);
    timing_.describe(targets, document);
    accuracy_.describe(targets, document);
    findings_.describe_refusals(targets, document);
    findings_.describe_concessions(targets, document);

    document.emplace_back(Heading{
        run_.shard_count == 1 ? "Summary" : fmt::format("Summary of shard {}/{}", run_.shard_index, run_.shard_count)});
    if (targets.size() > 0) {
        document.emplace_back(backend_table(targets));
    }
    if (run_.cache == CacheState::cold) {
        document.emplace_back(Phrase{"Times are for a cold cache."});
    }
    for (const std::string& warning : run_.warnings) {
        document.emplace_back(Phrase{"Warning: " + warning, Tone::warning});
    }
    document.emplace_back(conclusion(complete));
    return document;
}

}  // namespace aclbench
