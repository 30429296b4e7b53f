#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/compare/compared_run.h"

namespace aclbench {

/// A case in both runs, or in one if the other pointer is null.
struct CaseChange {
    const ComparedRun::Entry* base = nullptr;
    const ComparedRun::Entry* next = nullptr;
    /// If both were timed.
    std::optional<SpeedChange> time;

    bool added() const { return base == nullptr; }
    bool missing() const { return next == nullptr; }
    bool status_changed() const { return !added() && !missing() && base->status != next->status; }
    /// Fusing or placing a model differently changes its nodes, so a missing node is no loss by itself.
    bool lost_pass() const {
        return !added() && base->status == CaseStatus::pass &&
               ((missing() && !base->is_node) || (status_changed() && next->standing != Standing::difference));
    }
    /// Whatever the base did.
    bool fails() const { return !missing() && next->standing >= Standing::failure; }
    bool still_fails() const { return fails() && !added() && !status_changed(); }
    bool slower() const { return time && time->speed == Speed::slower; }
    bool less_accurate() const;
};

/// All the timed cases that one backend and device of the base shares with one of the new run.
struct ColumnChange {
    size_t base_target = 0;
    size_t next_target = 0;
    size_t cases = 0;
    SpeedChange mean;
};

struct ChangeCounts {
    int64_t joined = 0;
    int64_t slower = 0;
    int64_t faster = 0;
    int64_t unchanged = 0;
    int64_t inconclusive = 0;
    int64_t less_accurate = 0;
    int64_t status_changed = 0;
    int64_t added = 0;
    int64_t missing = 0;
    int64_t lost_passes = 0;
    /// Nodes of a model that a backend ran in the base, and now leaves to a fallback.
    int64_t lost_nodes = 0;
    int64_t slower_columns = 0;
    /// Failures in the new run that are no lost passes.
    int64_t other_failures = 0;
    int64_t undecided = 0;
    int64_t undecided_columns = 0;
    /// Results that pass in both runs, and have a time only in the base or only in the new run.
    int64_t no_longer_timed = 0;
    int64_t newly_timed = 0;
};

/// Two runs joined and judged.
struct RunComparison {
    /// With a threshold it is a gate. Without one, changes are judged against 5%.
    RunComparison(const std::string& base_argument, const std::string& next_argument, std::optional<double> gate);

    /// What the new run shows by itself, and what the comparison adds. Only a gate is held to it.
    Evaluation evaluate() const;

    ComparedRun base;
    ComparedRun next;
    bool is_gate;
    double threshold;
    /// In the order of the new run, then those that it lacks.
    std::vector<CaseChange> cases;
    std::vector<ColumnChange> columns;
    /// Of the measured ratios of all timed cases.
    std::optional<double> geometric_mean;
    ChangeCounts counts;
    std::vector<std::string> warnings;
};

}  // namespace aclbench
