#pragma once

#include <map>

#include "base/random.h"
#include "worker/timing_protocol.h"

namespace aclbench {

struct AuditFinding;

/// A worker's end of timing.
class TimingService {
public:
    /// Makes the worker ready to run a job.
    using Admit = std::function<void(Job&)>;

    /// `driver_threads` are those that OpenCL started.
    TimingService(WorkerContext& context, Admit admit, std::vector<int> driver_threads);
    ~TimingService();

    /// `body` starts with a TimingStep. Returns the whole reply.
    Wire answer(Wire& body);

private:
    struct TimedJob;

    void stage(int number, Job job, CacheState cache);
    std::vector<double> sample(int number, const SampleRequest& request, int processor);
    Verdict inspect(int number);
    Verdict explain(TimedJob& timed, const AuditFinding& finding);

    WorkerContext& context_;
    Admit admit_;
    /// Until the first job is staged.
    std::vector<int> unplaced_threads_;
    Meter meter_;
    /// One for all jobs, since a kernel may remember the values that an earlier job gave it.
    Random random_{0};
    std::map<int, std::unique_ptr<TimedJob>> jobs_;
};

}  // namespace aclbench
