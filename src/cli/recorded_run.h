#pragma once

#include <functional>
#include <string>

#include "results/results_file.h"
#include "session/sweep_run.h"
#include "tune/applied_tuning.h"

// What `run` and `model` share.

namespace aclbench {

/// Applies `--tuning`, and is empty if `tuning` is null. The tuning and the settings must outlive it.
SweepRun::Tuner tuner_of(AppliedTuning* tuning, const std::vector<Target>& targets, const CheckSettings& settings);

struct RunEnding {
    int status = 0;
    bool was_interrupted = false;
};

/// Does the work, which adds its results to `writer`, and then prints the report. The folder gets its files even after
/// an interruption or an InputError.
RunEnding run_and_report(const std::string& folder, ResultsWriter& writer, const Recorder& recorder,
                         const std::function<void()>& work);

}  // namespace aclbench
