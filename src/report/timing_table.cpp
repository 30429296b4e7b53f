#include "report/timing_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "measure/statistics.h"
#include "report/wording.h"

namespace aclbench {
namespace {

constexpr size_t cells_per_target = 7;

TimingTable::Cost cost_of(const Timing& time, double calls) {
    const double ns = time.median_ns * calls;
    return {ns, time.gflops * ns, time.gbps * ns, time.roofline * ns};
}

Phrase figure_if_any(double figure) {
    return {figure > 0 ? format_figure(figure) : ""};
}

/// Time, spread, GFLOP/s, GB/s, roofline, ratio and implementation.
std::vector<Phrase> cost_cells(const TimingTable::Cost& cost, Tone tone) {
    const double ns = std::max(cost.ns, 1e-9);
    std::vector<Phrase> cells(cells_per_target);
    cells[0] = {format_duration(cost.ns), tone};
    cells[2] = figure_if_any(cost.operations / ns);
    cells[3] = figure_if_any(cost.bytes / ns);
    cells[4] = {cost.roofline_ns > 0 ? format_share(cost.roofline_ns / ns) : ""};
    return cells;
}

std::vector<Phrase> timed_cells(const CaseRecord& record, const Timing& time) {
    std::vector<Phrase> cells = cost_cells(cost_of(time, 1), Tone::plain);
    const double spread = std::max(time.ci_high_ns - time.median_ns, time.median_ns - time.ci_low_ns);
    if (time.ci_low_ns > 0 && time.median_ns > 0) {
        cells[1] = {spread < time.median_ns ? fmt::format("{:.1f}%", 100 * spread / time.median_ns) : ">99%",
                    Tone::faint};
    }
    if (time.noisy) {
        cells[0] = {'~' + cells[0].text, Tone::warning};
    }
    if (time.versus) {
        cells[5] = {format_ratio(*time.versus), time.versus->regression ? Tone::bad : Tone::plain};
    }
    cells[6] = {telling_impl(record), Tone::faint};
    return cells;
}

}  // namespace

void TimingTable::add(const JudgedRecord& judged) {
    const CaseRecord& record = judged.record;
    const size_t target = judged.target;
    if (!record.time) {
        if (record.verdict.status != CaseStatus::pass && untimed_.size() < 20 * most_rows) {
            untimed_.try_emplace({record.id, target}, record.verdict.status);
        }
        return;
    }
    const Timing& time = *record.time;
    rows_.add(record, target);
    costs_.resize(std::max(costs_.size(), target + 1));
    const Cost cost = cost_of(time, static_cast<double>(record.count));
    const auto [kept, first] = costs_[target].try_emplace(hash_bytes(record.id), cost);
    if (cost.ns < kept->second.ns) {
        kept->second = cost;
    }
    several_implementations_ = several_implementations_ || !first;
    ++timed_;
    noisy_ += time.noisy ? 1 : 0;
    beats_roofline_ = beats_roofline_ || (time.peak_gflops > 0 && time.gflops > 1.1 * time.peak_gflops);
    if (time.versus) {
        // A backend's implementations are held to its default one, which differs from case to case.
        baselines_[target] = judged.baseline_target == target
                                 ? BaselineColumn{"its default", std::nullopt}
                                 : BaselineColumn{judged.baseline_label, judged.baseline_target};
    }
}

std::vector<size_t> TimingTable::timed_targets() const {
    std::vector<size_t> targets;
    for (size_t target = 0; target < costs_.size(); ++target) {
        if (!costs_[target].empty()) {
            targets.push_back(target);
        }
    }
    return targets;
}

bool TimingTable::timed_everywhere(uint64_t id) const {
    return std::all_of(costs_.begin(), costs_.end(),
                       [id](const auto& costs) { return costs.empty() || costs.contains(id); });
}

/// One line, or with several implementations of a backend one line for each.
void TimingTable::add_case(const CaseRows::Row& row, const std::string& label, Table& table) const {
    const CaseRecord& any = row[0].record;
    std::vector<Cells> lines(1, Cells(table.columns.size()));
    lines[0][0] = {label};
    lines[0][1] = {any.count == 1 ? "" : std::to_string(any.count)};
    size_t column = 2;
    for (const size_t target : timed_targets()) {
        size_t line = 0;
        for (const CaseRows::Entry& entry : row) {
            if (entry.target == target && entry.record.time) {
                lines.resize(std::max(lines.size(), line + 1), Cells(table.columns.size()));
                const Cells cells = timed_cells(entry.record, *entry.record.time);
                std::copy(cells.begin(), cells.end(), &lines[line++][column]);
            }
        }
        if (line == 0) {
            const auto why = untimed_.find({any.id, target});
            const bool known = why != untimed_.end();
            lines[0][column] = {known ? status_name(why->second) : "-",
                                known && is_failure(why->second) ? Tone::bad : Tone::faint};
        }
        column += cells_per_target;
    }
    table.rows.insert(table.rows.end(), lines.begin(), lines.end());
}

std::pair<TimingTable::Cost, int64_t> TimingTable::total_of(size_t target, bool common_cases_only) const {
    Cost total;
    int64_t cases = 0;
    for (const auto& [id, cost] : costs_[target]) {
        if (!common_cases_only || timed_everywhere(id)) {
            total = {total.ns + cost.ns, total.operations + cost.operations, total.bytes + cost.bytes,
                     total.roofline_ns + cost.roofline_ns};
            ++cases;
        }
    }
    return {total, cases};
}

/// Empty if it would add up no case.
TimingTable::Cells TimingTable::total_row(bool common_cases_only) const {
    Cells row(2);
    std::vector<std::string> case_counts;
    for (const size_t target : timed_targets()) {
        const auto [total, cases] = total_of(target, common_cases_only);
        if (cases == 0) {
            return {};
        }
        Cells cells = cost_cells(total, Tone::strong);
        // Only totals of the same cases have a ratio.
        if (const auto found = baselines_.find(target); common_cases_only && found != baselines_.end()) {
            if (const std::optional<size_t> baseline = found->second.target) {
                cells[5] = {format_ratio(ratio_of_times(total.ns, total_of(*baseline, true).first.ns))};
            }
        }
        row.insert(row.end(), cells.begin(), cells.end());
        case_counts.push_back(std::to_string(cases));
    }
    row[0] = {common_cases_only ? "total of " + plural(std::stoll(case_counts[0]), "case")
                                : fmt::format("total of each one's own cases ({})", join(case_counts)),
              Tone::strong};
    return row;
}

void TimingTable::describe(const Targets& targets, Document& document) const {
    if (timed_ == 0) {
        return;
    }
    Table table{{{"case", Table::Align::left}, {"count"}}, {}};
    bool same_cases = true;
    for (const size_t target : timed_targets()) {
        const std::string label = targets.label(target);
        for (const auto& [header, spare] :
             {std::pair{"time", 0}, {"+/-", 2}, {"GFLOP/s", 1}, {"GB/s", 1}, {"roofline", 0}}) {
            table.columns.push_back({header, Table::Align::right, label, spare});
        }
        const auto baseline = baselines_.find(target);
        table.columns.push_back(
            {baseline == baselines_.end() ? "" : "vs " + baseline->second.name, Table::Align::left, label});
        table.columns.push_back({"impl", Table::Align::left, label, several_implementations_ ? 0 : 3});
        for (const auto& entry : costs_[target]) {
            same_cases = same_cases && timed_everywhere(entry.first);
        }
    }
    const std::vector<std::string> labels = rows_.labels();
    for (size_t row = 0; row < labels.size(); ++row) {
        add_case(rows_.rows()[row], labels[row], table);
    }
    const bool needs_total = labels.size() != 1 || rows_.rows()[0][0].record.count != 1;
    if (Cells common = total_row(true); needs_total && !common.empty()) {
        common[0].text += same_cases ? "" : " timed on all";
        table.rows.push_back(std::move(common));
    }
    if (!same_cases) {
        table.rows.push_back(total_row(false));
    }

    document.emplace_back(Heading{"Timing: the median of one call, and totals weighted by count"});
    document.emplace_back(std::move(table));
    if (several_implementations_) {
        document.emplace_back(Phrase{"Totals take each backend's fastest implementation of a case.", Tone::faint});
    }
    if (beats_roofline_) {
        document.emplace_back(Phrase{
            "Over 100%: operations are counted for the direct algorithm, and a kernel may do fewer.", Tone::faint});
    }
    if (rows_.overflowed()) {
        document.emplace_back(Phrase{"Each case's time is in results.csv and report.html.", Tone::faint});
    }
    if (noisy_ > 0) {
        document.emplace_back(
            Phrase{fmt::format("Noisy (~): {} of {} still had a wide 95% interval when sampling stopped.", noisy_,
                               plural(timed_, "time")),
                   Tone::warning});
    }
}

}  // namespace aclbench
