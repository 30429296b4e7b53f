#include "report/csv_file.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/wording.h"
#include "results/record_fields.h"
#include "results/record_format.h"

namespace aclbench {
namespace {

/// Calls `column(name, field)` for each column in turn, so that the header and the lines cannot disagree.
template <class Column>
void each_csv_column(const CaseRecord& record, Column column) {
    const auto text = [&column](std::string_view name, std::string_view field) { column(name, csv_text(field)); };
    const auto yaml = [&text](std::string_view name, const Value& field) {
        text(name, field.is(Value::Kind::mapping) && !field.entries().empty() ? field.to_yaml() : "");
    };
    const auto flag = [&column](std::string_view name, bool known, bool field) {
        column(name, !known ? "" : field ? "true" : "false");
    };
    const auto figures = [&column](const auto& list, const auto* owner, const std::string& prefix) {
        for (const auto& figure : list) {
            column(prefix + figure.name, owner == nullptr ? "" : fmt::format("{}", owner->*figure.member));
        }
    };
    const Verdict& verdict = record.verdict;
    const Timing* time = record.time ? &*record.time : nullptr;
    const BaselineRatio* versus = time != nullptr && time->versus ? &*time->versus : nullptr;

    text("id", record.id);
    text("name", record.name);
    column("count", std::to_string(record.count));
    text("op", case_key(record, "op"));
    text("dtype", case_key(record, "dtype", "f32"));
    text("title", record.title);
    text("backend", record.backend);
    text("device", record.device);
    text("impl", record.impl);
    text("status", status_name(verdict.status));
    text("reason", reason_name(verdict.reason));
    figures(accuracy_figures, verdict.accuracy ? &*verdict.accuracy : nullptr, "");
    figures(timing_figures, time, "");
    flag("noisy", time != nullptr, time != nullptr && time->noisy);
    text("baseline", versus == nullptr ? "" : versus->baseline);
    figures(ratio_figures, versus, "baseline_");
    flag("regression", versus != nullptr, versus != nullptr && versus->regression);
    yaml("liberties", encode_liberties(verdict.liberties));
    yaml("tuning", record.tuning);
    yaml("case", record.mapping);
    yaml("shrunk", record.shrunk);
    text("detail", verdict.detail);
    text("repro", record.repro);
    text("omitted_checks", join(verdict.omitted_checks, "; "));
}

}  // namespace

CsvFile::CsvFile(const std::string& path) : file_(path) {
    std::string line;
    each_csv_column(CaseRecord{}, [&line](std::string_view name, std::string_view) { line.append(name) += ','; });
    line.back() = '\n';
    file_.write(line);
}

void CsvFile::add(const CaseRecord& record) {
    std::string line;
    each_csv_column(record, [&line](std::string_view, std::string_view field) { line.append(field) += ','; });
    line.back() = '\n';
    file_.write(line);
}

}  // namespace aclbench
