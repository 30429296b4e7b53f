#pragma once

#include <map>

#include "run/timing.h"

namespace aclbench {

/// A worker's end of timing.
class TimingService {
public:
    /// Makes the worker ready to run a job, and gives its operator.
    using Admit = std::function<const Operator&(const Job&)>;

    /// `driver_threads` are those that OpenCL started.
    TimingService(Bench& bench, Admit admit, std::vector<int> driver_threads);
    ~TimingService();

    /// `body` starts with a TimingStep. Returns the whole reply.
    Wire answer(Wire& body);

private:
    struct TimedJob;

    void stage(int number, Job job, CacheState cache);
    std::vector<double> sample(int number, const SampleRequest& request, int processor);
    Verdict inspect(int number);
    Verdict explain(TimedJob& timed, const Observation& seen, bool lasting);

    Bench& bench_;
    Admit admit_;
    /// Until the first job is staged.
    std::vector<int> unplaced_threads_;
    Meter meter_;
    std::map<int, std::unique_ptr<TimedJob>> jobs_;
};

}  // namespace aclbench
