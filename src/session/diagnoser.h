#pragma once

#include <map>
#include <vector>

#include "session/executor.h"
#include "session/failure_kind.h"

namespace aclbench {

/// Adds to a worker's diagnosis what only further runs can show: in a fresh process, with the padding changed, or under
/// Oclgrind.
class Diagnoser {
public:
    /// A case that has just failed or crashed.
    struct Subject {
        const Case& checked;
        const Job& job;
        /// Of its worker before the case.
        Executor::WorkerHistory past;
        RunConditions conditions;
    };

    /// The executor must outlive it.
    explicit Diagnoser(Executor& executor) : executor_(executor), histories_(executor.targets().size()) {}

    /// The outcome may turn into a pass, if the failure belongs to the case before.
    void diagnose(const Subject& subject, Outcome& outcome);
    /// Adds whether the case that was diagnosed last passes without its padding.
    void try_without_padding(const Case& checked, Outcome& outcome);

private:
    /// What is known of one target.
    struct TargetHistory {
        /// By signature.
        std::map<uint64_t, FailureKind> failure_kinds;
        int simulations_left = 5;
    };

    Verdict rerun(const Subject& subject, const Job& job, size_t target);
    bool fails_alone(const Subject& subject, Outcome& outcome);
    bool passes_each_data_set_alone(const Subject& subject, size_t target);
    void try_padding_before_configure(const Subject& subject, size_t target, Verdict& verdict);
    void ask_oclgrind(const Case& checked, Outcome& outcome);

    Executor& executor_;
    std::vector<TargetHistory> histories_;
    /// Of the last case diagnosed, unless its worker is costly to restart.
    FailureKind* last_kind_ = nullptr;
    /// That case was diagnosed without a fresh process.
    bool spared_fresh_process_ = false;
};

}  // namespace aclbench
