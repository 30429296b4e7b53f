#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "measure/statistics.h"
#include "report/case_rows.h"
#include "report/compare/comparison_output.h"
#include "report/wording.h"

namespace aclbench {
namespace {

using Changes = std::vector<const CaseChange*>;

constexpr size_t most_times_in_full = 150;
constexpr size_t most_changes_listed = 25;

Phrase speed_phrase(const SpeedChange& change) {
    const Tone tone = change.speed == Speed::slower         ? Tone::bad
                      : change.speed == Speed::faster       ? Tone::good
                      : change.speed == Speed::inconclusive ? Tone::warning
                                                            : Tone::plain;
    return {speed_name(change.speed) + (*change.why == '\0' ? "" : ": ") + change.why, tone};
}

void append_speed_columns(Table& table) {
    for (const auto& [header, spare] : {std::pair{"new/base", 0}, {"machine", 1}, {"kernel, 95%", 2}}) {
        table.columns.push_back({header, Table::Align::right, "", spare});
    }
    table.columns.push_back({"verdict", Table::Align::left});
}

void append_speed_cells(std::vector<Phrase>& row, const SpeedChange& change) {
    row.push_back({format_ratio(change.ratio)});
    row.push_back({change.machine == 1 ? "" : format_ratio(change.machine), Tone::faint});
    row.push_back({format_ratio_interval(change.low, change.high), Tone::faint});
    row.push_back(speed_phrase(change));
}

class ComparisonWriter {
public:
    explicit ComparisonWriter(RunComparison& comparison) : comparison_(comparison) {}

    Document describe() {
        document_.emplace_back(Heading{comparison_.next.argument() + " against " + comparison_.base.argument()});
        describe_statuses("Changed status", &CaseChange::status_changed);
        describe_statuses("Still failing", &CaseChange::still_fails);
        if (comparison_.counts.joined > 0) {  // Otherwise these would list both runs, and bury the summary's advice.
            describe_statuses("Missing from the new run", &CaseChange::missing);
            describe_statuses("Added in the new run", &CaseChange::added);
        }
        describe_accuracy();
        describe_layers();
        describe_times();
        describe_summary();
        return std::move(document_);
    }

private:
    template <class Predicate>
    Changes select(Predicate wanted) const {
        Changes changes;
        for (const CaseChange& change : comparison_.cases) {
            if (std::invoke(wanted, change)) {
                changes.push_back(&change);
            }
        }
        return changes;
    }

    CaseRecord record_of(const CaseChange& change) {
        return change.missing() ? comparison_.base.record(*change.base) : comparison_.next.record(*change.next);
    }

    /// Cuts `changes` to `most`, and starts a table whose rows so far name each case and its backend.
    Table open_section(const std::string& title, Changes& changes, size_t most) {
        document_.emplace_back(Heading{
            changes.size() <= most ? title
                                   : fmt::format("{}: {} of {}; the JSON has all", title, most, changes.size())});
        changes.resize(std::min(changes.size(), most));
        CaseRows cases(changes.size());
        for (size_t index = 0; index < changes.size(); ++index) {
            cases.add(record_of(*changes[index]), index);
        }
        Table table{{{"case", Table::Align::left}, {"backend", Table::Align::left}}, {}};
        table.rows.resize(changes.size());
        const std::vector<std::string> labels = cases.labels();
        for (size_t row = 0; row < labels.size(); ++row) {
            for (const auto& [index, record] : cases.rows()[row]) {
                const CaseChange& change = *changes[index];
                const std::string backend = change.missing() ? comparison_.base.targets().label(change.base->target)
                                                             : comparison_.next.targets().label(change.next->target);
                const std::string impl = telling_impl(record);
                table.rows[index] = {{labels[row]}, {impl.empty() ? backend : fmt::format("{} ({})", backend, impl)}};
            }
        }
        return table;
    }

    void describe_statuses(const std::string& title, bool (CaseChange::*wanted)() const) {
        Changes changes = select(wanted);
        if (changes.empty()) {
            return;
        }
        const auto is_bad = [](const CaseChange* change) { return change->lost_pass() || change->fails(); };
        std::stable_partition(changes.begin(), changes.end(), is_bad);
        Table table = open_section(title, changes, most_changes_listed);
        for (const char* header : {"base", "new", "detail"}) {
            table.columns.push_back({header, Table::Align::left});
        }
        for (size_t index = 0; index < changes.size(); ++index) {
            const CaseChange& change = *changes[index];
            const Verdict verdict = record_of(change).verdict;
            std::vector<Phrase>& row = table.rows[index];
            row.push_back({change.added() ? "" : status_name(change.base->status)});
            row.push_back({change.missing() ? "missing" : status_and_reason(verdict.status, verdict.reason),
                           is_bad(&change) ? Tone::bad : Tone::plain});
            const size_t clause_end = std::min(verdict.detail.find("; "), verdict.detail.find('\n'));
            row.push_back({change.missing() ? "" : verdict.detail.substr(0, clause_end)});
        }
        document_.emplace_back(std::move(table));
    }

    void describe_accuracy() {
        Changes changes = select(&CaseChange::less_accurate);
        if (changes.empty()) {
            return;
        }
        Table table = open_section("Less accurate, though still within the bound", changes, most_changes_listed);
        for (const char* side : {"base", "new"}) {
            table.columns.push_back({"max abs", Table::Align::right, side});
            table.columns.push_back({"of bound", Table::Align::right, side});
        }
        for (size_t index = 0; index < changes.size(); ++index) {
            for (const ComparedRun::Entry* entry : {changes[index]->base, changes[index]->next}) {
                table.rows[index].push_back({format_figure(entry->max_abs)});
                table.rows[index].push_back({format_share(entry->bound_used)});
            }
        }
        document_.emplace_back(std::move(table));
    }

    void describe_layers() {
        Changes changes = select([](const CaseChange& change) {
            return !change.added() && !change.missing() && change.base->node_ns > 0 && change.next->node_ns > 0;
        });
        if (changes.empty()) {
            return;
        }
        std::ranges::stable_sort(changes, std::greater(), [](const CaseChange* change) {
            return std::abs(change->next->node_ns - change->base->node_ns);
        });
        constexpr size_t most_layers = 10;
        changes.resize(std::min(changes.size(), most_layers));
        Table table =
            open_section("The layers whose times changed most; only whole inferences are judged", changes, most_layers);
        table.columns.insert(table.columns.end(), {{"base"}, {"new"}, {"new/base"}});
        for (size_t index = 0; index < changes.size(); ++index) {
            const double before = changes[index]->base->node_ns;
            const double after = changes[index]->next->node_ns;
            table.rows[index].insert(
                table.rows[index].end(),
                {{format_duration(before)}, {format_duration(after)}, {format_ratio(ratio_of_times(after, before))}});
        }
        document_.emplace_back(std::move(table));
    }

    void describe_times() {
        Changes changes = select([](const CaseChange& change) { return change.time.has_value(); });
        if (changes.empty()) {
            return;
        }
        const bool many = changes.size() > most_times_in_full;
        if (many) {
            const auto rank = [](const CaseChange* change) {
                const SpeedChange time = change->time.value_or(SpeedChange{});
                return std::tuple(time.speed != Speed::slower, !time.undecided, time.speed != Speed::faster,
                                  -std::abs(std::log(time.ratio)));
            };
            std::stable_sort(changes.begin(), changes.end(), [&](auto* a, auto* b) { return rank(a) < rank(b); });
        }
        Table table = open_section(many ? "Times that changed most" : "Times", changes,
                                   many ? most_changes_listed : most_times_in_full);
        table.columns.push_back({"base"});
        table.columns.push_back({"new"});
        append_speed_columns(table);
        for (size_t index = 0; index < changes.size(); ++index) {
            for (const ComparedRun::Entry* entry : {changes[index]->base, changes[index]->next}) {
                table.rows[index].push_back({format_duration(entry->time.value_or(Measurement{}).median_ns)});
            }
            append_speed_cells(table.rows[index], changes[index]->time.value_or(SpeedChange{}));
        }
        document_.emplace_back(std::move(table));
        describe_means();
    }

    void describe_means() {
        Table table{{{"base", Table::Align::left}, {"new", Table::Align::left}, {"cases"}}, {}};
        append_speed_columns(table);
        for (const ColumnChange& column : comparison_.columns) {
            table.rows.push_back({{comparison_.base.targets().label(column.base_target)},
                                  {comparison_.next.targets().label(column.next_target)},
                                  {std::to_string(column.cases)}});
            append_speed_cells(table.rows.back(), column.mean);
        }
        document_.emplace_back(Heading{"Geometric mean"});
        document_.emplace_back(std::move(table));
    }

    void describe_summary() {
        const ChangeCounts& counts = comparison_.counts;
        document_.emplace_back(Heading{"Summary"});
        for (const std::string& warning : comparison_.warnings) {
            document_.emplace_back(Phrase{"Warning: " + warning, Tone::warning});
        }
        document_.emplace_back(
            Phrase{fmt::format("{} in both runs, {} added, {} missing; {} changed status, {} less accurate.",
                               plural(counts.joined, "result"), counts.added, counts.missing, counts.status_changed,
                               counts.less_accurate)});
        if (counts.joined == 0) {
            document_.emplace_back(
                Phrase{"The runs share no case on any backend. To compare different backends or "
                       "devices, name them: RUN@backend:device.",
                       Tone::warning});
        } else if (comparison_.geometric_mean) {
            document_.emplace_back(Phrase{fmt::format("At {:g}%: {} slower, {} faster, {} unchanged, {} inconclusive.",
                                                      100 * comparison_.threshold, counts.slower, counts.faster,
                                                      counts.unchanged, counts.inconclusive)});
        }
        if (comparison_.is_gate) {
            document_.emplace_back(conclude(comparison_.evaluate()).headline);
        }
    }

    RunComparison& comparison_;
    Document document_;
};

}  // namespace

Document describe_comparison(RunComparison& comparison) {
    return ComparisonWriter(comparison).describe();
}

}  // namespace aclbench
