#include "report/run_summary.h"

#include <fmt/core.h>

#include <algorithm>

namespace aclbench {

void RunSummary::add(const JudgedRecord& judged) {
    const CaseRecord& record = judged.record;
    models_.add(judged);
    if (!record.model || (judged.standing != Standing::accepted && record.model->first_wrong.empty())) {
        findings_.add(judged);
    }
    if (!record.nodes) {
        timing_.add(judged);
        accuracy_.add(record, judged.target);
    }
    omitted_checks_.add(judged.record);
}

Table RunSummary::backend_table() const {
    Table table{{{"backend", Table::Align::left}, {"device", Table::Align::left}}, {}};
    for (const CaseStatus status : all_statuses) {
        table.columns.push_back({status_name(status)});
    }
    table.columns.push_back({"difference"});
    const Targets& targets = run_.targets();
    const RecordCounts all = run_.counts();
    for (size_t target = 0; target < targets.size(); ++target) {
        const RecordCounts counts = run_.counts(target);
        std::vector<Phrase> row{{targets.backend_label(targets[target].backend)}, {targets[target].device}};
        for (const CaseStatus status : all_statuses) {
            const int64_t count = counts.statuses.of(status);
            const bool shown = all.statuses.of(status) > 0 || status == CaseStatus::pass;
            row.push_back(
                {shown ? std::to_string(count) : "", count > 0 && is_failure(status) ? Tone::bad : Tone::plain});
        }
        row.push_back({all.of(Standing::difference) > 0 ? std::to_string(counts.of(Standing::difference)) : ""});
        table.rows.push_back(std::move(row));
    }
    return table;
}

std::vector<Phrase> RunSummary::caveats() const {
    std::vector<Phrase> caveats;
    for (const std::string& warning : run_.warnings()) {
        caveats.push_back({"Warning: " + warning, Tone::warning});
    }
    for (const std::string& sentence : omitted_checks_.sentences()) {
        caveats.push_back({sentence, Tone::warning});
    }
    return caveats;
}

Document RunSummary::describe(const Conclusion& conclusion) const {
    const Targets& targets = run_.targets();
    const RunRecord& run = run_.run();
    Document document;
    models_.describe_layers(targets, document);
    findings_.describe_failures(targets, document);
    findings_.describe_open_questions(document);
    timing_.describe(targets, document);
    accuracy_.describe(targets, document);
    findings_.describe_concessions(targets, document);
    findings_.describe_refusals(targets, document);
    models_.describe_first_wrong_nodes(document);

    document.emplace_back(Heading{
        run.shard_count == 1 ? "Summary" : fmt::format("Summary of shard {}/{}", run.shard_index, run.shard_count)});
    if (targets.size() > 0) {
        document.emplace_back(backend_table());
    }
    if (run.cache == CacheState::cold) {
        document.emplace_back(Phrase{"Times are for a cold cache."});
    }
    std::ranges::move(caveats(), std::back_inserter(document));
    document.emplace_back(conclusion.headline);
    return document;
}

}  // namespace aclbench
