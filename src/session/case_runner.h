#pragma once

#include <map>
#include <memory>
#include <utility>

#include "session/failure_kind.h"
#include "session/target.h"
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
    /// How many runners share the host's memory.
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

/// Checks one case at a time: it holds that case's data, and a worker for each target. `--jobs` is the number of
/// runners. Every function may throw InputError and Interrupted.
class CaseRunner {
public:
    /// Both must outlive it.
    CaseRunner(const std::vector<Target>& targets, const CheckSettings& settings);

    /// Asks `validate`. Gives a pass for each implementation that is to run, or one outcome that says why none does.
    std::vector<Outcome> offer(size_t target, const Case& checked, const std::string& impl,
                               const Value& tuning = Value::mapping());
    /// Checks an outcome that `offer` passed, and completes its verdict. Any other stays as it is.
    void check(const Case& checked, Outcome& outcome);
    /// Makes sure that the target's next case is the first of its process, as in a rerun: a library's caches outlive
    /// its kernels. An OpenCL worker stays, since another would have to compile again.
    void forget_earlier_cases(size_t target);
    /// Adds to a failure's detail whether the case passes without its padding.
    void try_without_padding(const Case& checked, Outcome& outcome);
    /// Ends the workers. Throws InputError if a plugin crashed or hung in `release`, and no case has failed to show it.
    void finish();

    /// A hunt, which may meet thousands of failures, waits only briefly for each and saves only the last.
    struct RunConditions {
        bool impatient = false;
        bool dumps = true;
    };
    /// Sets a runner's conditions for as long as it lives.
    class InConditions {
    public:
        InConditions(CaseRunner& runner, RunConditions conditions)
            : runner_(runner), before_(std::exchange(runner.conditions_, conditions)) {}
        InConditions(const InConditions&) = delete;
        InConditions& operator=(const InConditions&) = delete;
        ~InConditions() { runner_.conditions_ = before_; }

    private:
        CaseRunner& runner_;
        RunConditions before_;
    };

    // For those who go on to time a checked case.
    Job job_without_data(const Case& checked, const Variant& variant) const;
    /// With the case's data made. Throws OutOfMemory.
    Job job_for(const Case& checked, const Variant& variant);
    /// Starts the target's worker if it has none. Throws as WorkerProcess::ask does.
    Wire ask(size_t target, const Case& checked, const Wire& request);
    /// The next request starts a fresh one.
    void retire_worker(size_t target);
    const std::vector<Target>& targets() const { return targets_; }

private:
    /// What has happened in one worker.
    struct Past {
        bool has_run_a_case = false;
        /// Host workers only.
        bool has_failed = false;
        bool last_case_failed = false;
    };
    struct Slot {
        std::unique_ptr<WorkerProcess> process;
        bool has_release_step = false;
        Past past;
    };
    /// What is known of one target, from all its workers.
    struct Experience {
        /// By signature.
        std::map<uint64_t, FailureKind> failure_kinds;
        bool has_failed = false;
        /// A case has failed only because an earlier one had, so every failure now costs its worker.
        bool failures_spread = false;
        bool releases_cleanly = false;
        /// How a `release` failed that belonged to no one case.
        std::string release_fault;
        int simulations_left = 5;
        /// The one that its last kernel needed data for.
        DType accumulator = DType::f32;
    };

    /// With no `accumulator`, data that was made for any will do.
    void make_data_for(const Case& checked, std::optional<DType> accumulator);
    void check_on_data_for(DType accumulator, const Case& checked, Outcome& outcome);
    CallLimits limits_for(const Target& target, const Case& checked) const;
    CheckResult run_job(size_t target, const Case& checked, const Job& job);
    std::optional<Verdict> release_worker(size_t target);
    void try_release(size_t target, const Case& checked, const Job& job, Verdict& verdict);

    // In lane_diagnosis.cpp: the experiments that a failed worker cannot make by itself.
    void diagnose_further(const Case& checked, const Job& job, Past past, Outcome& outcome);
    bool fails_alone(const Case& checked, const Job& job, Past past, Outcome& outcome);
    bool passes_each_data_set_alone(size_t target, const Case& checked, Job job);
    void try_padding_before_configure(size_t target, const Case& checked, Job job, Verdict& verdict);
    void ask_oclgrind(const Case& checked, Outcome& outcome);

    const std::vector<Target>& targets_;
    const CheckSettings& settings_;
    RunConditions conditions_;
    bool spares_simulator_ = false;
    SharedMemory block_;
    std::optional<DataLayout> layout_;
    /// How the reference differs from the current case's `expect` file.
    std::string reference_mismatch_;
    std::vector<Slot> slots_;
    std::vector<Experience> experience_;
    /// Of the last case checked, if it failed on the host.
    FailureKind* last_kind_ = nullptr;
    /// That case was diagnosed without a fresh process.
    bool spared_fresh_process_ = false;
};

}  // namespace aclbench
