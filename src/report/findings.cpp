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

std::string failure_kind(const JudgedRecord& judged) {
    const Verdict& verdict = judged.record.verdict;
    return judged.standing == Standing::slower ? "slower than the baseline"
                                               : status_and_reason(verdict.status, verdict.reason);
}

Liberties declared_liberties(const Verdict& verdict) {
    Liberties declared = verdict.liberties;
    declared.device = {};
    return declared;
}

std::string shortfalls_of(const DeviceArithmetic& device) {
    std::vector<std::string> clauses;
    if (device.is_embedded) {
        clauses.emplace_back("has the embedded profile");
    }
    for (const auto& [type, floats] : {std::pair{"f16", device.f16}, {"f32", device.f32}}) {
        if (floats.flushes_subnormals) {
            clauses.push_back(fmt::format("flushes {} subnormals", type));
        }
        if (floats.rounds_to_zero) {
            clauses.push_back(fmt::format("rounds {} towards zero", type));
        }
        if (floats.lacks_infinities) {
            clauses.push_back(fmt::format("has no {} infinities", type));
        }
    }
    return join(clauses, " and ");
}

}  // namespace

int64_t Findings::Groups::add(const std::string& story, const JudgedRecord& judged) {
    ++total_;
    auto found = groups_.find(story);
    if (found == groups_.end()) {
        if (groups_.size() == most_groups_kept) {
            return total_;
        }
        found = groups_.emplace(story, Group{0, judged}).first;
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

void Findings::add(const JudgedRecord& judged) {
    const CaseRecord& record = judged.record;
    const Verdict& verdict = record.verdict;
    const size_t target = judged.target;
    if (judged.standing != Standing::accepted && judged.standing != Standing::not_checked) {
        const std::string story = fmt::format("{} {} {}", target, case_key(record, "op"), failure_kind(judged));
        Groups& groups = judged.fails_run()                        ? failures_
                         : judged.standing == Standing::difference ? differences_
                                                                   : undecided_;
        const int64_t rank = groups.add(story, judged);
        if (judged.fails_run() && (failures_.total() <= most_failures_in_full || rank < failures_shown_of_a_kind)) {
            samples_.push_back({rank, describe_result(judged)});
        }
    } else if (verdict.status != CaseStatus::pass) {
        const bool same_everywhere = verdict.status == CaseStatus::invalid;
        refusals_.add(fmt::format("{} {} {}", status_name(verdict.status), same_everywhere ? 0 : target,
                                  without_numbers(verdict.detail)),
                      judged);
    }
    if (declared_liberties(verdict) != Liberties{}) {
        liberties_.add(
            fmt::format("{} {} {}", target, record.impl, encode_liberties(declared_liberties(verdict)).to_yaml()),
            judged);
    }
    if (verdict.liberties.device != DeviceArithmetic{}) {
        arithmetic_[record.device] = verdict.liberties.device;
    }
    if (record.mapping.has("tolerance")) {
        tolerances_.add(case_key(record, "tolerance"), judged);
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
                              {targets.label(group->example.target)},
                              {case_key(group->example.record, "op")},
                              {failure_kind(group->example)}});
    }
    document.emplace_back(Heading{"All failures by kind; each is in results.csv and report.html"});
    document.emplace_back(std::move(table));
    failures_.describe_rest(document);
}

void Findings::describe_open_questions(Document& document) const {
    for (const auto& [title, groups] :
         {std::pair{"Not decided", &undecided_},
          {"Differences on special values, which are not counted as faults", &differences_}}) {
        if (groups->total() > 0) {
            document.emplace_back(Heading{title});
        }
        for (const Group* group : groups->largest()) {
            Finding finding = describe_result(group->example);
            if (group->count > 1) {
                finding.lines.push_back(plural(group->count, "result") + " of this kind");
            }
            document.emplace_back(std::move(finding));
        }
        groups->describe_rest(document);
    }
}

void Findings::describe_refusals(const Targets& targets, Document& document) const {
    if (refusals_.total() == 0) {
        return;
    }
    document.emplace_back(Heading{"Refused, skipped or known to fail", true});
    for (const Group* group : refusals_.largest()) {
        const Verdict& verdict = group->example.record.verdict;
        const std::string where =
            verdict.status == CaseStatus::invalid ? "" : " on " + targets.label(group->example.target);
        document.emplace_back(
            Finding{{fmt::format("{} {}{}:", group->count, status_name(verdict.status), where), Tone::warning},
                    (group->count == 1 ? "" : "such as ") + case_label(group->example.record),
                    {verdict.detail.substr(0, verdict.detail.find('\n'))}});
    }
    refusals_.describe_rest(document);
}

void Findings::describe_concessions(const Targets& targets, Document& document) const {
    if (liberties_.total() + tolerances_.total() == 0 && arithmetic_.empty()) {
        return;
    }
    document.emplace_back(Heading{"Declared liberties and tolerances"});
    for (const Group* group : liberties_.largest()) {
        const CaseRecord& example = group->example.record;
        document.emplace_back(Phrase{fmt::format(
            "{} ({}) declares {} in {}.", targets.label(group->example.target), example.impl,
            encode_liberties(declared_liberties(example.verdict)).to_yaml(), plural(group->count, "result"))});
    }
    liberties_.describe_rest(document);
    for (const auto& [device, arithmetic] : arithmetic_) {
        document.emplace_back(
            Phrase{fmt::format("{} says that it {}. The bounds allow for that.", device, shortfalls_of(arithmetic))});
    }
    for (const Group* group : tolerances_.largest()) {
        document.emplace_back(
            Phrase{fmt::format("The tolerance {} replaces the derived bound in {}.",
                               case_key(group->example.record, "tolerance"), plural(group->count, "result"))});
    }
    tolerances_.describe_rest(document);
}

}  // namespace aclbench
