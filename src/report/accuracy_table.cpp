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

}  // namespace

void AccuracyTable::add(const CaseRecord& record, size_t target) {
    if (record.verdict.status == CaseStatus::pass && record.verdict.accuracy) {
        rows_.add(record, target);
        keep_worst(groups_[case_key(record, "op") + ' ' + case_key(record, "dtype", "f32")][target],
                   *record.verdict.accuracy);
    }
}

void AccuracyTable::describe(const Targets& targets, Document& document) const {
    if (groups_.empty()) {
        return;
    }
    Table table{{{rows_.overflowed() ? "operator" : "case", Table::Align::left}, {"tolerance", Table::Align::left}},
                {}};
    for (size_t target = 0; target < targets.size(); ++target) {
        for (const char* header : {"max abs", "max rel", "max ulp", "of bound"}) {
            table.columns.push_back({header, Table::Align::right, targets.label(target)});
        }
    }
    const std::vector<std::string> labels = rows_.labels();
    for (size_t index = 0; index < labels.size(); ++index) {
        const CaseRows::Row& row = rows_.rows()[index];
        WorstByTarget worst;
        for (const CaseRows::Entry& entry : row) {
            keep_worst(worst[entry.target], entry.record.verdict.accuracy.value_or(Accuracy{}));
        }
        table.rows.push_back(
            accuracy_row({{labels[index]}, {case_key(row[0].record, "tolerance")}}, worst, targets.size()));
    }
    if (rows_.overflowed()) {
        for (const auto& [label, worst] : groups_) {
            table.rows.push_back(accuracy_row({{label}, {}}, worst, targets.size()));
        }
    }
    document.emplace_back(Heading{rows_.overflowed() ? "Accuracy: the worst errors among the cases that passed"
                                                     : "Accuracy against the reference"});
    document.emplace_back(std::move(table));
}

}  // namespace aclbench
