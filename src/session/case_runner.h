#pragma once

#include <string>
#include <vector>

#include "session/diagnoser.h"
#include "session/executor.h"

namespace aclbench {

/// Takes one case at a time from the offer to a complete verdict. There is one for each of `--jobs`. Every function may
/// throw InputError and Interrupted.
class CaseRunner {
public:
    /// Both must outlive it.
    CaseRunner(const std::vector<Target>& targets, const CheckSettings& settings);

    /// Asks `validate`. Gives a pass for each implementation that is to run, or one outcome that says why none does.
    std::vector<Outcome> offer(size_t target, const Case& checked, const std::string& impl,
                               const Value& tuning = Value::mapping());
    /// Checks an outcome that `offer` passed, and completes its verdict. Any other stays as it is.
    void check(const Case& checked, Outcome& outcome, const RunConditions& conditions = {});
    /// Adds to the detail of the failure that was checked last whether the case passes without its padding.
    void try_without_padding(const Case& checked, Outcome& outcome) {
        diagnoser_.try_without_padding(checked, outcome);
    }

    /// Ends the workers. Throws InputError if a plugin crashed or hung in `release`, and no case has failed to show it.
    void finish();

    /// For those who go on to time a checked case, or who need a fresh worker.
    Executor& executor() { return executor_; }
    const Executor& executor() const { return executor_; }
    const std::vector<Target>& targets() const { return executor_.targets(); }

private:
    /// What is known of one target.
    struct TargetHistory {
        bool has_failed = false;
        /// The one that its last kernel needed data for.
        Precision precision;
    };

    void check_on_data_for(const Precision& precision, const Case& checked, Outcome& outcome,
                           const RunConditions& conditions);
    void try_release(const Case& checked, const Job& job, Outcome& outcome, const RunConditions& conditions);

    Executor executor_;
    Diagnoser diagnoser_;
    std::vector<TargetHistory> histories_;
};

}  // namespace aclbench
