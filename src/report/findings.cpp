#include "report/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "report/wording.h"
#include "results/record_format.h"

namespace aclbench {
namespace {

constexpr int64_t most_failures_in_full = 6;
constexpr int64_t failures_shown_of_a_kind = 2;
constexpr size_t failures_shown_of_many = 10;
constexpr size_t most_groups_kept = 1000;
constexpr size_t most_groups_shown = 15;

/// Messages that differ only in their numbers tell the same story. The digits of a word such as f16 stay.
std::string without_numbers(std::string_view detail) {
    std::string story;
    for (const char letter : detail) {
        const unsigned char last = story.empty() ? ' ' : story.back();
        const bool is_digit = std::isdigit(static_cast<unsigned char>(letter)) != 0;
        if (last == '#' && (is_digit || std::string_view("x.,- ").find(letter) != std::string_view::npos)) {
            continue;
        }
        story += is_digit && std::isalnum(last) == 0 ? '#' : letter;
    }
    return story;
}

std::string failure_kind(const CaseRecord& record) {
    return is_failure(record.verdict.status) ? status_and_reason(record.verdict.status, record.verdict.reason)
                                             : "slower than the baseline";
}

}  // namespace

int64_t Findings::Groups::add(const std::string& story, const CaseRecord& record, size_t target) {
    ++total_;
    auto found = groups_.find(story);
    if (found == groups_.end()) {
        if (groups_.size() == most_groups_kept) {
            return total_;
        }
        found = groups_.emplace(story, Group{0, target, record}).first;
    }
    return found->second.count++;
}

std::vector<const Findings::Group*> Findings::Groups::largest() const {
    std::vector<const Group*> sorted;
    sorted.reserve(groups_.size());
    for (const auto& entry : groups_) {
        sorted.push_back(&entry.second);
    }
    std::stable_sort(sorted.begin(), sorted.end(), [](const Group* a, const Group* b) { return a->count > b->count; });
    sorted.resize(std::min(sorted.size(), most_groups_shown));
    return sorted;
}

void Findings::Groups::describe_rest(Document& document) const {
    int64_t rest = total_;
    for (const Group* group : largest()) {
        rest -= group->count;
    }
    if (rest > 0) {
        document.emplace_back(Phrase{fmt::format("And {} more of other kinds: see results.csv.", rest), Tone::faint});
    }
}

void Findings::add(const CaseRecord& record, size_t target) {
    const Verdict& verdict = record.verdict;
    if (is_failure(verdict.status) || is_regression(record)) {
        const std::string story = fmt::format("{} {} {}", target, case_key(record, "op"), failure_kind(record));
        const int64_t rank = failures_.add(story, record, target);
        if (failures_.total() <= most_failures_in_full || rank < failures_shown_of_a_kind) {
            samples_.push_back({rank, describe_failure(record)});
        }
    } else if (verdict.status != CaseStatus::pass) {
        const bool same_everywhere = verdict.status == CaseStatus::invalid;
        refusals_.add(fmt::format("{} {} {}", status_name(verdict.status), same_everywhere ? 0 : target,
                                  without_numbers(verdict.detail)),
                      record, target);
    }
    if (verdict.liberties != Liberties{}) {
        liberties_.add(fmt::format("{} {} {}", target, record.impl, encode_liberties(verdict.liberties).to_yaml()),
                       record, target);
    }
    if (record.mapping.has("tolerance")) {
        tolerances_.add(case_key(record, "tolerance"), record, target);
    }
}

void Findings::describe_failures(const Targets& targets, Document& document) const {
    if (failures_.total() == 0) {
        return;
    }
    std::vector<Sample> shown = samples_;
    const bool many = failures_.total() > most_failures_in_full;
    if (many) {
        std::erase_if(shown, [](const Sample& sample) { return sample.rank_in_group >= failures_shown_of_a_kind; });
        std::stable_sort(shown.begin(), shown.end(),
                         [](const Sample& a, const Sample& b) { return a.rank_in_group < b.rank_in_group; });
        shown.resize(std::min(shown.size(), failures_shown_of_many));
    }
    document.emplace_back(Heading{std::ssize(shown) < failures_.total()
                                      ? fmt::format("Failures: {} of {}", shown.size(), failures_.total())
                                      : "Failures"});
    for (Sample& sample : shown) {
        document.emplace_back(std::move(sample.finding));
    }
    if (std::ssize(shown) == failures_.total()) {
        return;
    }
    constexpr Table::Align left = Table::Align::left;
    Table table{{{"results"}, {"backend", left}, {"operator", left}, {"failure", left}}, {}};
    for (const Group* group : failures_.largest()) {
        table.rows.push_back({{std::to_string(group->count)},
                              {targets.label(group->target)},
                              {case_key(group->example, "op")},
                              {failure_kind(group->example)}});
    }
    document.emplace_back(Heading{"All failures by kind; each is in results.csv and report.html"});
    document.emplace_back(std::move(table));
    failures_.describe_rest(document);
}

void Findings::describe_refusals(const Targets& targets, Document& document) const {
    if (refusals_.total() == 0) {
        return;
    }
    document.emplace_back(Heading{"Refused, skipped or known to fail"});
    for (const Group* group : refusals_.largest()) {
        const Verdict& verdict = group->example.verdict;
        const std::string where = verdict.status == CaseStatus::invalid ? "" : " on " + targets.label(group->target);
        document.emplace_back(
            Finding{{fmt::format("{} {}{}:", group->count, status_name(verdict.status), where), Tone::warning},
                    (group->count == 1 ? "" : "such as ") + case_label(group->example),
                    {verdict.detail.substr(0, verdict.detail.find('\n'))}});
    }
    refusals_.describe_rest(document);
}

void Findings::describe_concessions(const Targets& targets, Document& document) const {
    if (liberties_.total() + tolerances_.total() == 0) {
        return;
    }
    document.emplace_back(Heading{"Declared liberties and tolerances"});
    for (const Group* group : liberties_.largest()) {
        const CaseRecord& example = group->example;
        document.emplace_back(
            Phrase{fmt::format("{} ({}) declares {} in {}.", targets.label(group->target), example.impl,
                               encode_liberties(example.verdict.liberties).to_yaml(), plural(group->count, "result"))});
    }
    liberties_.describe_rest(document);
    for (const Group* group : tolerances_.largest()) {
        document.emplace_back(
            Phrase{fmt::format("The tolerance {} replaces the derived bound in {}.",
                               case_key(group->example, "tolerance"), plural(group->count, "result"))});
    }
    tolerances_.describe_rest(document);
}

}  // namespace aclbench
