#pragma once

#include "measure/meter.h"
#include "worker/protocol.h"

namespace aclbench {

/// Follows Request::timing. A worker may hold several timed jobs, each under a number of the supervisor's choosing.
/// What follows the step, and the reply:
enum class TimingStep : uint8_t {
    stage,    ///< number, Job, CacheState -> nothing. Replaces a job of that number, in other buffers.
    sample,   ///< number, SampleRequest, processor or -1 -> nanoseconds for each sample: none if the job is not staged
    inspect,  ///< number -> Verdict on the timed calls, which passes if the job is not staged
    release,  ///< number -> nothing
    probe,    ///< threads, processor or -1 -> ProbeTimes
    peak,     ///< DType, threads -> GFLOP/s
    streams,  ///< StreamQuery -> StreamRates
    settle,   ///< nothing -> whether the worker's other threads now sleep
};

template <class... Parts>
Wire timing_request(TimingStep step, const Parts&... parts) {
    return Wire::of(Request::timing, step, parts...);
}

}  // namespace aclbench
