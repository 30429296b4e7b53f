#pragma once

#include <sys/types.h>

#include "worker/protocol.h"
#include "worker/shared_memory.h"

namespace aclbench {

class AnswerKeeper;

/// A worker crashed or hung. The verdict says how.
struct WorkerLost : std::runtime_error {
    WorkerLost(Verdict how, std::string running, int64_t model_step)
        : std::runtime_error(how.detail), verdict(std::move(how)), impl(std::move(running)), step(model_step) {}
    Verdict verdict;
    std::string impl;
    /// See Activity::step.
    int64_t step;
};

/// How long one call into a backend may take.
struct CallLimits {
    double seconds = 60;
    /// Added for calls that may compile: `configure`, and the first launches, at which some runtimes compile again.
    double configure_grace = 0;
    double first_launch_grace = 0;
    /// For the harness's own work between two calls, which a damaged or stopped process never finishes.
    double between_calls = 600;
};

struct WorkerOptions {
    bool under_oclgrind = false;
    /// If not, a runtime may trade its kernels' speed for compile time.
    bool will_time = false;
    /// Under Oclgrind: whether it also follows uninitialised values.
    bool tracks_uninitialised = true;
    /// If this backend is in Python, the worker is a Python interpreter, which can load any other backend too.
    BackendSpec backend = {};
    /// The tool of compute-sanitizer that it runs under, if any.
    std::string sanitizer_tool = {};
};

/// The supervisor's end of one worker.
class WorkerProcess {
public:
    /// `data` is shared with it, read-only.
    WorkerProcess(const SharedMemory& data, const WorkerOptions& options);
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;
    ~WorkerProcess();

    /// Returns the reply's body. Throws what the worker threw (Refusal, InputError, std::runtime_error), WorkerLost,
    /// or Interrupted. `keeper` answers the worker's questions meanwhile.
    Wire ask(const Wire& request, const CallLimits& limits, AnswerKeeper* keeper = nullptr);
    bool alive() const { return pid_ > 0; }

private:
    Wire exchange(const Wire& request, const CallLimits& limits);
    void await_reply(const CallLimits& limits);
    [[noreturn]] void throw_lost(Verdict verdict) const;
    /// Waits a little for the worker to end, then ends it with all that it started. Returns its wait status.
    int reap(int patience_ms);

    SharedMemory activity_memory_;
    const Activity* activity_;
    /// Where Oclgrind or compute-sanitizer writes what it finds.
    std::string findings_log_;
    int socket_ = -1;
    pid_t pid_ = -1;
    /// How many of the users' operators it has been told of.
    size_t defined_operators_ = 0;
};

}  // namespace aclbench
