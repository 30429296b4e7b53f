#include "report/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "report/compare/join_runs.h"

namespace aclbench {
namespace {

constexpr double threshold_without_gate = 0.05;

/// A column named on one side only is also taken from the other, unless that has just one.
bool pick_columns(ComparedRun& base, ComparedRun& next) {
    if (base.column().empty() && next.column().empty()) {
        return false;
    }
    for (ComparedRun* side : {&base, &next}) {
        if (!side->column().empty()) {
            side->keep_only(side->column());
        } else if (side->targets().size() > 1) {
            side->keep_only(base.column() + next.column());
        }
    }
    return true;
}

void add_warning(RunComparison& comparison, const std::string& warning) {
    if (std::find(comparison.warnings.begin(), comparison.warnings.end(), warning) == comparison.warnings.end()) {
        comparison.warnings.push_back(warning);
    }
}

void warn_if_different(RunComparison& comparison, const std::string& what, const std::string& base,
                       const std::string& next) {
    if (base != next) {
        add_warning(comparison,
                    fmt::format("the runs differ in {}: {} in the base, {} in the new run", what, base, next));
    }
}

/// Whether the two columns ran under the same conditions, so that only a kernel or the machine's speed can differ.
bool check_conditions(RunComparison& comparison, const TargetRecord& from, const TargetRecord& to, bool picked) {
    const RunRecord& base = comparison.base.run();
    const RunRecord& next = comparison.next.run();
    const auto cache = [](const RunRecord& run) { return run.cache == CacheState::cold ? "cold" : "warm"; };
    const bool threads_matter = from.kind != "gpu" || to.kind != "gpu";
    if (!picked) {
        warn_if_different(comparison, "device", from.device, to.device);
    }
    if (from.device == to.device) {
        warn_if_different(comparison, "driver", from.driver, to.driver);
    }
    if (from.backend == to.backend && !from.library_version.empty() && !to.library_version.empty()) {
        warn_if_different(comparison, "library", from.library_version, to.library_version);
    }
    if (threads_matter) {
        warn_if_different(comparison, "threads", std::to_string(base.threads), std::to_string(next.threads));
    }
    warn_if_different(comparison, "cache", cache(base), cache(next));
    warn_if_different(comparison, "build type", base.build_type, next.build_type);
    for (const char* key : {"governor", "emulated"}) {
        const auto fact = [key](const RunRecord& run) {
            return run.machine.has(key) ? run.machine.at(key).to_yaml() : "unknown";
        };
        warn_if_different(comparison, key, fact(base), fact(next));
    }
    for (const ComparedRun* side : {&comparison.base, &comparison.next}) {
        for (const std::string& warning : side->run().warnings) {
            add_warning(comparison,
                        fmt::format("in the {} run, {}", side == &comparison.base ? "base" : "new", warning));
        }
    }
    return from.device == to.device && base.cache == next.cache && (!threads_matter || base.threads == next.threads);
}

struct TimedColumn {
    std::vector<CaseChange*> cases;
    std::vector<Evidence> evidence;
    bool like_for_like = false;
};

using TimedColumns = std::map<std::pair<size_t, size_t>, TimedColumn>;

TimedColumns gather_evidence(RunComparison& comparison, bool picked) {
    TimedColumns columns;
    int64_t uncalibrated = 0;
    for (CaseChange& change : comparison.cases) {
        if (change.added() || change.missing()) {
            continue;
        }
        const std::optional<Measurement>& before = change.base->time;
        const std::optional<Measurement>& after = change.next->time;
        if (!before || !after) {
            continue;
        }
        TimedColumn& column = columns[{change.base->target, change.next->target}];
        if (column.cases.empty()) {
            column.like_for_like = check_conditions(comparison, comparison.base.targets()[change.base->target],
                                                    comparison.next.targets()[change.next->target], picked);
        }
        column.cases.push_back(&change);
        column.evidence.push_back(weigh(*before, *after, column.like_for_like));
        uncalibrated += column.like_for_like && !column.evidence.back().calibrated ? 1 : 0;
    }
    if (uncalibrated > 0) {
        add_warning(comparison, fmt::format("no calibration probes for {}: there a slower machine cannot be told from "
                                            "a slower kernel",
                                            plural(uncalibrated, "case")));
    }
    return columns;
}

void judge_times(RunComparison& comparison, bool picked) {
    TimedColumns columns = gather_evidence(comparison, picked);
    size_t timed = 0;
    for (const auto& entry : columns) {
        timed += entry.second.cases.size();
    }
    double sum_of_logs = 0;
    for (auto& [targets, column] : columns) {
        // Whoever names two columns asks about their difference. A gate that meets one by chance asks about kernels.
        const bool blind = comparison.is_gate && !picked && !column.like_for_like;
        const auto verdict = [&comparison, blind](const Evidence& evidence, size_t tests) {
            SpeedChange change = judge(evidence, comparison.threshold, tests);
            if (blind) {
                change.speed = Speed::inconclusive;
                change.why = "measured under other conditions";
                change.undecided = true;
            }
            return change;
        };
        if (column.like_for_like &&
            comparison.base.targets()[targets.first].backend == comparison.next.targets()[targets.second].backend) {
            allow_for_scatter(column.evidence);
        }
        for (size_t index = 0; index < column.cases.size(); ++index) {
            column.cases[index]->time = verdict(column.evidence[index], timed);
            sum_of_logs += column.evidence[index].ratio;
        }
        const size_t tests = column.cases.size() == 1 ? timed : 2 * columns.size();
        comparison.columns.push_back(
            {targets.first, targets.second, column.cases.size(), verdict(pool(column.evidence), tests)});
    }
    if (timed > 0) {
        comparison.geometric_mean = std::exp(sum_of_logs / static_cast<double>(timed));
    }
}

ChangeCounts count_changes(const RunComparison& comparison) {
    ChangeCounts counts;
    for (const CaseChange& change : comparison.cases) {
        const auto is = [&change](Speed speed) { return change.time && change.time->speed == speed; };
        counts.joined += !change.added() && !change.missing();
        counts.slower += is(Speed::slower);
        counts.faster += is(Speed::faster);
        counts.unchanged += is(Speed::unchanged);
        counts.inconclusive += is(Speed::inconclusive);
        counts.less_accurate += change.less_accurate();
        counts.status_changed += change.status_changed();
        counts.added += change.added();
        counts.missing += change.missing();
        counts.lost_passes += change.lost_pass();
        counts.other_failures += !change.missing() && change.next->standing == Standing::failure && !change.lost_pass();
        if (!change.added() && !change.missing() && !change.base->is_node &&
            comparison.next.run().has_setting("model")) {
            counts.lost_nodes += comparison.base.coverage().nodes_lost(change.base->target, comparison.next.coverage(),
                                                                       change.next->target);
        }
        counts.undecided += change.time && change.time->undecided;
        if (!change.added() && !change.missing() && !change.status_changed()) {
            counts.no_longer_timed += change.base->time && !change.next->time;
            counts.newly_timed += change.next->time && !change.base->time;
        }
    }
    for (const ColumnChange& column : comparison.columns) {
        counts.slower_columns += column.mean.speed == Speed::slower;
        counts.undecided_columns += column.mean.undecided;
    }
    return counts;
}

}  // namespace

bool CaseChange::less_accurate() const {
    if (added() || missing() || status_changed() || next->status != CaseStatus::pass || base->max_abs < 0) {
        return false;
    }
    // Another order of summing moves the worst error by less than this, and one rounding is no news.
    constexpr float notable = 2;
    const bool grew = next->max_abs > notable * base->max_abs ||
                      (next->liberties == base->liberties && next->bound_used > notable * base->bound_used);
    return grew && (base->max_abs > 0 || next->max_ulp > 1);
}

RunComparison::RunComparison(const std::string& base_argument, const std::string& next_argument,
                             std::optional<double> gate)
    : base(base_argument),
      next(next_argument),
      is_gate(gate.has_value()),
      threshold(gate.value_or(threshold_without_gate)) {
    const bool picked = pick_columns(base, next);
    for (const ComparedRun* side : {&base, &next}) {
        if (!side->reader().complete()) {
            add_warning(*this, side->argument() + " is an interrupted run, so cases are missing from it");
        }
        if (side->reader().repeated_lines() > 0) {
            add_warning(*this, side->reader().repetition_warning());
        }
    }
    warn_if_different(*this, "seed", std::to_string(base.run().seed), std::to_string(next.run().seed));
    cases = join_runs(base, next, picked);
    judge_times(*this, picked);
    counts = count_changes(*this);
    if (counts.no_longer_timed > 0) {
        add_warning(*this, fmt::format("the new run has no time for {} that the base timed",
                                       plural(counts.no_longer_timed, "case")));
    }
    if (counts.newly_timed > 0) {
        add_warning(*this, fmt::format("the base has no time for {} that the new run timed",
                                       plural(counts.newly_timed, "case")));
    }
}

Evaluation RunComparison::evaluate() const {
    Evaluation evaluation = next.evaluate();
    std::vector<std::string> failures;
    const auto note = [](std::vector<std::string>& clauses, int64_t results, const char* what) {
        if (results > 0) {
            clauses.push_back(fmt::format("{} {}", plural(results, "result"), what));
        }
    };
    note(failures, counts.slower, "got slower");
    if (counts.slower == 0 && counts.slower_columns > 0) {
        failures.emplace_back("the geometric mean got slower");
    }
    note(failures, counts.lost_passes, "passed in the base but not in the new run");
    if (counts.lost_nodes > 0) {
        failures.push_back(plural(counts.lost_nodes, "node") + " that passed in the base went to a fallback");
    }
    note(failures, counts.other_failures, "failed in the new run");
    evaluation.failures.insert(evaluation.failures.begin(), failures.begin(), failures.end());

    std::vector<std::string>& doubts = evaluation.doubts;
    if (!base.reader().complete()) {
        doubts.emplace_back("the base was interrupted, so cases are missing from it");
    }
    if (!base.checked_anything()) {
        doubts.emplace_back("the base checked nothing");
    }
    if (counts.joined == 0) {
        doubts.emplace_back("the runs share no result");
    }
    note(doubts, counts.undecided, "may have got slower, and could not be decided");
    if (counts.undecided == 0 && counts.undecided_columns > 0) {
        doubts.emplace_back("the geometric mean may have got slower, and could not be decided");
    }
    note(doubts, counts.no_longer_timed + (geometric_mean ? 0 : counts.newly_timed), "had a time in only one run");

    evaluation.tally = !evaluation.failures.empty() || !doubts.empty() || !evaluation.complete ? ""
                       : !geometric_mean         ? "every pass still passes; no times were compared"
                       : counts.inconclusive > 0 ? "nothing looks slower, and every pass still passes"
                                                 : "nothing got slower, and every pass still passes";
    return evaluation;
}

}  // namespace aclbench
