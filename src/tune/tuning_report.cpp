#include "tune/tuning_report.h"

#include <algorithm>

#include "base/text.h"
#include "report/wording.h"

namespace aclbench {
namespace {

constexpr size_t most_rejections_named = 12;

Phrase time_cell(const Outcome& outcome) {
    if (outcome.verdict.status != CaseStatus::pass) {
        return {status_name(outcome.verdict.status), is_failure(outcome.verdict.status) ? Tone::bad : Tone::faint};
    }
    return {outcome.time ? format_duration(outcome.time->median_ns) : ""};
}

std::string count_cell(int64_t count) {
    return count > 0 ? std::to_string(count) : "";
}

std::string result_of(const Search& search) {
    std::string text = search.winner                                       ? search.winner->variant.tuning.to_yaml()
                       : search.untuned.verdict.status == CaseStatus::pass ? "the default"
                                                                           : "none passes";
    if (search.lead_over_choice > 0) {
        text += fmt::format("; preferred, {:.2f}x the backend's choice", search.lead_over_choice);
    }
    return text;
}

}  // namespace

void TuningReport::add(const Case& tuned, const Search& search) {
    const CaseRecord untuned = recorder_.record_of(tuned, search.untuned);
    const Verdict& verdict = untuned.verdict;
    if (is_failure(verdict.status)) {
        failed_defaults_.push_back(describe_failure(untuned));
    }
    for (const Outcome& candidate : search.rejected) {
        add_rejection(recorder_.record_of(tuned, candidate));
    }
    const bool ran = search.tried > search.refused + 1 || search.best().time ||
                     (search.size > 1 && verdict.status == CaseStatus::pass);
    if (!ran) {
        const std::string why = verdict.status == CaseStatus::pass ? "it has no parameters to tune"
                                : is_failure(verdict.status)       ? "it fails"
                                                             : status_name(verdict.status) + ", " + verdict.detail;
        ++passed_over_[fmt::format("{} on {}: {}", untuned.backend, untuned.device, why)];
        return;
    }
    improved_ += search.winner || search.lead_over_choice > 0 ? 1 : 0;
    table_.rows.push_back(
        {{case_label(untuned)},
         {ran_on(recorder_.record_of(tuned, search.best()))},
         {fmt::format("{} of {}", search.tried, search.size)},
         {count_cell(search.refused)},
         {count_cell(std::ssize(search.rejected)), Tone::warning},
         time_cell(search.untuned),
         search.winner ? time_cell(*search.winner) : Phrase{},
         {search.winner && search.speedup > 0 ? fmt::format("{:.2f}x", search.speedup) : "", Tone::good},
         {result_of(search)}});
}

void TuningReport::add_rejection(const CaseRecord& record) {
    ++rejected_;
    Rejection& alike = rejections_[ran_on(record) + status_and_reason(record.verdict.status, record.verdict.reason)];
    const std::string parameters = record.tuning.to_yaml();
    if (alike.count++ == 0) {
        alike.first = describe_failure(record);
        alike.first.headline += " with " + parameters;
    }
    if (alike.parameters.size() <= most_rejections_named &&
        std::find(alike.parameters.begin(), alike.parameters.end(), parameters) == alike.parameters.end()) {
        alike.parameters.push_back(parameters);
    }
}

Document TuningReport::document() const {
    Document document;
    if (!table_.rows.empty()) {
        Table table = table_;
        constexpr auto left = Table::Align::left;
        table.columns = {{"case", left}, {"kernel", left}, {"tried"},    {"refused"},   {"rejected"},
                         {"default"},    {"tuned"},        {"speed-up"}, {"best", left}};
        document = {Heading{"Tuning"}, std::move(table)};
    }
    if (!rejections_.empty()) {
        document.emplace_back(Heading{"Rejected candidates"});
    }
    for (auto [story, alike] : rejections_) {
        if (alike.parameters.size() > most_rejections_named) {
            alike.parameters.back() = "...";
        }
        if (alike.count > 1) {
            alike.first.lines.push_back(fmt::format("{} times in all, with {}", alike.count, join(alike.parameters)));
        }
        document.emplace_back(std::move(alike.first));
    }
    if (!failed_defaults_.empty()) {
        document.emplace_back(Heading{"Failures with the default parameters"});
        document.insert(document.end(), failed_defaults_.begin(), failed_defaults_.end());
    }
    if (!passed_over_.empty()) {
        document.emplace_back(Heading{"Not tuned"});
    }
    size_t shown = 0;
    for (const auto& [why, count] : passed_over_) {
        if (++shown > most_rejections_named) {
            document.emplace_back(
                Phrase{fmt::format("And {} more.", passed_over_.size() - most_rejections_named), Tone::faint});
            break;
        }
        document.emplace_back(Phrase{fmt::format("{} for {}", plural(count, "case"), why), Tone::faint});
    }
    return document;
}

}  // namespace aclbench
