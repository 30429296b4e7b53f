#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "session/target.h"
#include "worker/remote_answers.h"
#include "worker/worker_process.h"

namespace aclbench {

/// The options that decide how each case is checked.
struct CheckSettings {
    uint64_t seed = 0;
    int threads = 1;
    /// Empty for the backend's choice, "all", or a name.
    std::string impl;
    /// 0 scales it to the case.
    double timeout_seconds = 0;
    /// Where `--dump` saves failing cases; empty for nowhere.
    std::string dump_folder;
    /// How many executors share the host's memory.
    int jobs = 1;
    bool will_time = false;
};

/// What became of one case on one implementation.
struct Outcome {
    size_t target = 0;
    /// Its `impl` is empty if none accepted the case.
    Variant variant;
    Verdict verdict;
    SetUpTimes times;
    std::optional<Timing> time;
};

/// How one check is made. A hunt, which may meet thousands of failures, waits only briefly for each and saves only the
/// last.
struct RunConditions {
    bool impatient = false;
    /// The failure will be shown, so `--dump` saves it and a crash is tried under Oclgrind.
    bool is_shown = true;
};

/// Runs jobs in workers. It holds one case's data, and a worker for each target. Every function may throw InputError
/// and Interrupted.
class Executor {
public:
    /// What has happened in one worker.
    struct WorkerHistory {
        bool has_run_a_case = false;
        /// Only where a restart is cheap.
        bool has_failed = false;
        bool last_case_failed = false;
    };

    /// Both must outlive it.
    Executor(const std::vector<Target>& targets, const CheckSettings& settings);

    const std::vector<Target>& targets() const { return targets_; }
    const CheckSettings& settings() const { return settings_; }

    Job job_without_data(const Case& checked, const Variant& variant) const;
    /// With the case's data made. Without a precision, data that was made for any will do. Throws OutOfMemory.
    Job job_for(const Case& checked, const Variant& variant, std::optional<Precision> precision = std::nullopt);
    /// How the reference differs from the `expect` files of the last job's case. Empty if it does not.
    const std::string& reference_mismatch() const { return reference_mismatch_; }

    /// Holds outputs, dense and in logical order, to the answers for the case's first data set.
    std::vector<Comparison> compare(const Case& checked, const std::vector<const std::byte*>& outputs,
                                    const Allowance& allowance);

    CallLimits limits_for(const Target& target, const Case& checked, const RunConditions& conditions) const;
    /// Starts the target's worker if it has none. Throws as WorkerProcess::ask does. `job` is the request's, if it is
    /// a check.
    Wire ask(size_t target, const Case& checked, const Wire& request, const RunConditions& conditions = {},
             const Job* job = nullptr);
    /// A worker that the failure may have spoilt is replaced.
    CheckResult check(size_t target, const Case& checked, const Job& job, const RunConditions& conditions);

    WorkerHistory& past(size_t target) { return slots_[target].past; }
    /// From now on, every failure on this target restarts its worker.
    void note_that_failures_spread(size_t target) { histories_[target].failures_spread = true; }

    /// If the target has a `release` that has not yet been seen to work, ends its worker. Gives how that went.
    std::optional<Verdict> try_release(size_t target);
    /// The next request starts a fresh worker.
    void retire_worker(size_t target);
    /// Makes the target's next case the first of its process, as it is in a rerun, since a library's caches outlive its
    /// kernels. A worker that is costly to restart stays.
    void forget_earlier_cases(size_t target);
    /// Ends the target's worker. Gives how a `release` failed that belonged to no one case, or nothing.
    std::string finish(size_t target);

private:
    struct Slot {
        std::unique_ptr<WorkerProcess> process;
        /// A process of compute-sanitizer runs one tool, so races need a second worker.
        std::unique_ptr<WorkerProcess> race_checker = {};
        bool has_release_step = false;
        WorkerHistory past = {};
    };

    /// What is known of one target, from all its workers.
    struct TargetHistory {
        bool failures_spread = false;
        bool releases_cleanly = false;
        std::string release_fault;
    };

    void start_worker(size_t target, bool seeks_uninitialised_values, const char* sanitizer_tool = "memcheck");
    void make_data_for(const Case& checked, std::optional<Precision> precision);
    CheckResult send_job(size_t target, const Case& checked, const Job& job, const RunConditions& conditions);
    CheckResult check_more_simply(size_t target, const Case& checked, const Job& job, const RunConditions& conditions);
    CheckResult check_for_races(size_t target, const Case& checked, const Job& job, const RunConditions& conditions);
    std::optional<Verdict> release_worker(size_t target);

    const std::vector<Target>& targets_;
    const CheckSettings& settings_;
    SharedMemory block_;
    std::optional<DataLayout> layout_;
    /// Of the case that the data was made for.
    const Operator* op_ = nullptr;
    Problem problem_;
    AnswerKeeper keeper_;
    std::string reference_mismatch_;
    std::vector<Slot> slots_;
    std::vector<TargetHistory> histories_;
};

}  // namespace aclbench
