#include "report/model_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "report/wording.h"

namespace aclbench {
namespace {

using Columns = std::vector<const ModelTables::Column*>;
constexpr Table::Align to_left = Table::Align::left;

double time_of(const CaseRecord& record) {
    return record.time ? record.time->median_ns : 0;
}

void add_time_and_share(double ns, const ModelTables::Column& column, std::vector<Phrase>& row) {
    row.push_back({ns > 0 ? format_duration(ns) : ""});
    row.push_back({ns > 0 ? fmt::format("{:.1f}%", 100 * ns / column.total_ns()) : ""});
}

/// Exporters' names are paths, whose ends tell most.
std::string node_label(const CaseRecord& record) {
    constexpr size_t longest = 48;
    const size_t cut = record.name.size() > longest && record.verdict.status == CaseStatus::pass
                           ? record.name.find_first_of("/.", record.name.size() - longest)
                           : std::string::npos;
    const size_t fused = record.nodes ? record.nodes->size() : 0;
    return (cut == std::string::npos ? record.name : "..." + record.name.substr(cut)) +
           (fused > 1 ? fmt::format(" +{}", fused - 1) : "");
}

/// For each row, each column's record. Backends may fuse differently, so a column may lack a row.
std::vector<std::vector<const JudgedRecord*>> align_nodes(const Columns& columns) {
    std::vector<std::vector<const JudgedRecord*>> rows;
    std::vector<std::string> keys;
    for (size_t column = 0; column < columns.size(); ++column) {
        ptrdiff_t next = 0;
        for (const JudgedRecord& judged : columns[column]->nodes) {
            const std::string key = case_key(judged.record, "op") + join(judged.record.nodes.value());
            if (const auto found = std::find(keys.begin() + next, keys.end(), key); found != keys.end()) {
                next = found - keys.begin();
            } else {
                keys.insert(keys.begin() + next, key);
                rows.emplace(rows.begin() + next, columns.size());
            }
            rows[next++][column] = &judged;
        }
    }
    return rows;
}

void add_layer_cells(const JudgedRecord& judged, const ModelTables::Column& column, const Targets& targets,
                     std::vector<Phrase>& row) {
    const Verdict& verdict = judged.record.verdict;
    row.push_back({targets.label(judged.target), judged.target == column.under_test() ? Tone::plain : Tone::faint});
    add_time_and_share(time_of(judged.record), column, row);
    const bool passed = verdict.status == CaseStatus::pass;
    const double error = verdict.accuracy ? verdict.accuracy->max_abs : 0;
    row.push_back({error != 0 ? format_figure(error) : passed ? "exact" : ""});
    row.push_back({error != 0 ? format_share(verdict.accuracy.value().bound_used) : ""});
    row.push_back({passed ? "" : status_and_reason(verdict.status, verdict.reason),
                   judged.fails_run() ? Tone::bad : Tone::warning});
}

Table layer_table(const Columns& columns, const Targets& targets) {
    Table table{{{"node", to_left}, {"case", to_left, "", 2}}, {}};
    for (const ModelTables::Column* column : columns) {
        const std::string group = targets.label(column->under_test());
        table.columns.insert(table.columns.end(), {{"backend", to_left, group},
                                                   {"time", Table::Align::right, group},
                                                   {"share", Table::Align::right, group},
                                                   {"max abs", Table::Align::right, group, 1},
                                                   {"of bound", Table::Align::right, group},
                                                   {"status", to_left, group}});
    }
    const std::vector<std::vector<const JudgedRecord*>> rows = align_nodes(columns);
    const auto first_of = [](const std::vector<const JudgedRecord*>& members) -> const CaseRecord& {
        return (*std::ranges::find_if(members, std::identity()))->record;
    };
    std::map<std::string, std::set<std::string>> ops_by_name;
    for (const std::vector<const JudgedRecord*>& members : rows) {
        ops_by_name[first_of(members).name].insert(case_key(first_of(members), "op"));
    }
    for (const std::vector<const JudgedRecord*>& members : rows) {
        const CaseRecord& first = first_of(members);
        // One ONNX node may become several cases. A narrow table hides `case`, so the label must tell them apart.
        const std::string op = ops_by_name[first.name].size() > 1 ? " (" + case_key(first, "op") + ")" : "";
        std::vector<Phrase>& row =
            table.rows.emplace_back(std::vector<Phrase>{{node_label(first) + op}, {first.title}});
        for (size_t column = 0; column < columns.size(); ++column) {
            if (members[column] != nullptr) {
                add_layer_cells(*members[column], *columns[column], targets, row);
            } else {
                row.resize(row.size() + (table.columns.size() - 2) / columns.size());
            }
        }
    }
    return table;
}

/// Empty if the layers were not timed, or are so few that their own table shows as much.
Table slowest_table(const Columns& columns, const Targets& targets) {
    constexpr size_t most_rows = 5;
    Table table{
        {{"under test", to_left}, {"node", to_left}, {"case", to_left}, {"backend", to_left}, {"time"}, {"share"}}, {}};
    for (const ModelTables::Column* column : columns) {
        std::vector<const JudgedRecord*> nodes;
        for (const JudgedRecord& judged : column->nodes) {
            if (time_of(judged.record) > 0) {
                nodes.push_back(&judged);
            }
        }
        if (nodes.size() <= most_rows) {
            continue;
        }
        std::ranges::stable_sort(nodes, std::greater(), [](const JudgedRecord* node) { return time_of(node->record); });
        for (const JudgedRecord* node : std::span(nodes).first(most_rows)) {
            table.rows.push_back({{columns.size() > 1 ? targets.label(column->under_test()) : ""},
                                  {node_label(node->record)},
                                  {node->record.title},
                                  {targets.size() > 1 ? targets.label(node->target) : ""}});
            add_time_and_share(time_of(node->record), *column, table.rows.back());
        }
    }
    return table;
}

Table operator_table(const Columns& columns, const Targets& targets) {
    struct Total {
        int64_t count = 0;
        double ns = 0;
    };
    std::map<std::string, std::vector<Total>> totals;
    Table table{{{"operator", to_left}}, {}};
    for (size_t index = 0; index < columns.size(); ++index) {
        const ModelTables::Column& column = *columns[index];
        const auto add = [&](const std::string& name, double ns) {
            Total& total = totals.try_emplace(name, columns.size()).first->second[index];
            total = {total.count + 1, total.ns + ns};
        };
        for (const JudgedRecord& judged : column.nodes) {
            add(case_key(judged.record, "op"), time_of(judged.record));
        }
        for (const Transfer& transfer : column.transfers()) {
            add(transfer.from == transfer.to ? "(copy)" : "(transfer)", transfer.median_ns);
        }
        for (const char* header : {"nodes", "time", "share"}) {
            table.columns.push_back({header, Table::Align::right, targets.label(column.under_test())});
        }
    }
    std::vector<std::pair<std::string, std::vector<Total>>> sorted(totals.begin(), totals.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.front().ns; });
    for (const auto& [name, by_column] : sorted) {
        std::vector<Phrase>& row = table.rows.emplace_back(std::vector<Phrase>{{name}});
        for (size_t index = 0; index < columns.size(); ++index) {
            row.push_back({std::to_string(by_column[index].count)});
            add_time_and_share(by_column[index].ns, *columns[index], row);
        }
    }
    return table;
}

Table transfer_table(const Columns& columns, const Targets& targets) {
    Table table{{{"under test", to_left},
                 {"tensor", to_left},
                 {"from", to_left},
                 {"to", to_left},
                 {"size"},
                 {"time"},
                 {"share"}},
                {}};
    for (const ModelTables::Column* column : columns) {
        for (const Transfer& transfer : column->transfers()) {
            table.rows.push_back({{columns.size() > 1 ? targets.label(column->under_test()) : ""},
                                  {transfer.tensor},
                                  {transfer.from},
                                  {transfer.from == transfer.to ? "another layout" : transfer.to},
                                  {format_bytes(static_cast<double>(transfer.bytes))}});
            add_time_and_share(transfer.median_ns, *column, table.rows.back());
        }
    }
    return table;
}

void describe_slowest_node(const ModelTables::Column& column, Document& document) {
    const auto slowest =
        std::ranges::max_element(column.nodes, {}, [](const JudgedRecord& node) { return time_of(node.record); });
    if (column.nodes.size() > 1 && time_of(slowest->record) > 0) {
        const CaseRecord& record = slowest->record;
        document.emplace_back(Finding{{"SLOWEST", Tone::strong}, case_label(record), {}, record.repro});
    }
}

void describe_memory(const CaseRecord& record, const std::string& label, Document& document) {
    const auto size = [](int64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
    if (const WholeModel& model = record.model.value(); model.weight_bytes > 0) {
        document.emplace_back(Phrase{fmt::format(
            "On {}, weights and workspaces take {}. The other tensors share {}, of which at most {} is live.", label,
            size(model.weight_bytes), size(model.buffer_bytes), size(model.live_bytes))});
    }
}

}  // namespace

size_t ModelTables::Column::under_test() const {
    return whole ? whole->target : static_cast<size_t>(nodes.front().record.under_test);
}

std::span<const Transfer> ModelTables::Column::transfers() const {
    return whole ? std::span(whole->record.model.value().transfers) : std::span<const Transfer>();
}

double ModelTables::Column::total_ns() const {
    double total = 0;
    std::ranges::for_each(nodes, [&](const JudgedRecord& judged) { total += time_of(judged.record); });
    std::ranges::for_each(transfers(), [&](const Transfer& transfer) { total += transfer.median_ns; });
    return total;
}

void ModelTables::add(const JudgedRecord& judged) {
    const CaseRecord& record = judged.record;
    if (!record.nodes && !record.model) {
        return;
    }
    // A backend's nodes come together, and its whole model comes last.
    if (columns_.empty() || columns_.back().whole ||
        columns_.back().under_test() != static_cast<size_t>(record.under_test)) {
        columns_.emplace_back();
    }
    if (record.model) {
        columns_.back().whole = judged;
    } else {
        columns_.back().nodes.push_back(judged);
    }
}

void ModelTables::describe_layers(const Targets& targets, Document& document) const {
    std::map<std::string, Columns> by_model;
    for (const Column& column : columns_) {
        if (column.under_test() < targets.size()) {
            by_model[column.whole ? column.whole->record.title : "the model"].push_back(&column);
        }
    }
    for (const auto& entry : by_model) {
        const Columns& columns = entry.second;
        for (auto& [title, table] : {std::pair{"Layers of " + entry.first, layer_table(columns, targets)},
                                     {"Transfers and copies", transfer_table(columns, targets)},
                                     {"Totals by operator", operator_table(columns, targets)},
                                     {"Slowest layers", slowest_table(columns, targets)}}) {
            if (!table.rows.empty()) {
                document.emplace_back(Heading{title});
                document.emplace_back(table);
            }
        }
        for (const Column* column : columns) {
            describe_slowest_node(*column, document);
            if (column->whole) {
                describe_memory(column->whole->record, targets.label(column->under_test()), document);
            }
        }
    }
}

void ModelTables::describe_first_wrong_nodes(Document& document) const {
    for (const Column& column : columns_) {
        const auto wrong = std::ranges::find_if(column.nodes, &JudgedRecord::fails_run);
        if (wrong != column.nodes.end()) {
            document.emplace_back(Heading{"First wrong node"});
            document.emplace_back(describe_result(*wrong));
        }
    }
}

}  // namespace aclbench
