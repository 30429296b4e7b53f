#include "report/accuracy_table.h"

#include <algorithm>

#include "report/wording.h"
#include "results/record_fields.h"

namespace aclbench {
namespace {

void keep_worst(Accuracy& worst, const Accuracy& accuracy) {
    for (const Figure<Accuracy>& figure : accuracy_figures) {
        worst.*figure.member = std::max(worst.*figure.member, accuracy.*figure.member);
    }
}

std::vector<Phrase> accuracy_row(std::vector<Phrase> row, const std::map<size_t, Accuracy>& worst, size_t targets) {
    for (size_t target = 0; target < targets; ++target) {
        const size_t first = row.size();
        row.resize(first + accuracy_figures.size());
        const auto found = worst.find(target);
        if (found == worst.end()) {
            continue;
        }
        const Accuracy& accuracy = found->second;
        if (accuracy.max_abs == 0) {
            row[first] = {"exact"};
            continue;
        }
        row[first] = {format_figure(accuracy.max_abs)};
        row[first + 1] = {format_figure(accuracy.max_rel)};
        row[first + 2] = {format_figure(accuracy.max_ulp)};
        row[first + 3] = {format_share(accuracy.bound_used)};
    }
    return row;
}

std::string accuracy_group(const CaseRecord& record) {
    return case_key(record, "op") + ' ' + case_key(record, "dtype", "f32");
}

bool all_exact(const std::map<size_t, Accuracy>& worst) {
    return std::all_of(worst.begin(), worst.end(), [](const auto& entry) { return entry.second.max_abs == 0; });
}

}  // namespace

void AccuracyTable::add(const CaseRecord& record, size_t target) {
    if (record.verdict.status == CaseStatus::pass && record.verdict.accuracy) {
        rows_.add(record, target);
        keep_worst(groups_[accuracy_group(record)][target], *record.verdict.accuracy);
    }
}

void AccuracyTable::describe(const Targets& targets, Document& document) const {
    if (groups_.empty()) {
        return;
    }
    Table table{{{rows_.overflowed() ? "operator" : "case", Table::Align::left}, {"tolerance", Table::Align::left}},
                {}};
    for (size_t target = 0; target < targets.size(); ++target) {
        for (const auto& [header, spare] : {std::pair{"max abs", 0}, {"max rel", 1}, {"max ulp", 2}, {"of bound", 0}}) {
            table.columns.push_back({header, Table::Align::right, targets.label(target), spare});
        }
    }
    const std::vector<std::string> labels = rows_.labels();
    for (size_t index = 0; index < labels.size(); ++index) {
        const CaseRows::Row& row = rows_.rows()[index];
        if (all_exact(groups_.at(accuracy_group(row[0].record)))) {
            continue;
        }
        WorstByTarget worst;
        for (const CaseRows::Entry& entry : row) {
            keep_worst(worst[entry.target], entry.record.verdict.accuracy.value_or(Accuracy{}));
        }
        table.rows.push_back(
            accuracy_row({{labels[index]}, {case_key(row[0].record, "tolerance")}}, worst, targets.size()));
    }
    for (const auto& [label, worst] : groups_) {
        if (rows_.overflowed() || all_exact(worst)) {
            table.rows.push_back(
                accuracy_row({{rows_.overflowed() ? label : label + ", all that passed"}, {}}, worst, targets.size()));
        }
    }
    document.emplace_back(Heading{rows_.overflowed() ? "Accuracy: the worst errors among the cases that passed"
                                                     : "Accuracy against the reference"});
    document.emplace_back(std::move(table));
}

}  // namespace aclbench
