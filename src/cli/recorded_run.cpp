#include "cli/recorded_run.h"

#include <algorithm>

#include "base/console.h"
#include "report/run_report.h"
#include "worker/interruption.h"

namespace aclbench {

SweepRun::Tuner tuner_of(AppliedTuning* tuning, const std::vector<Target>& targets, const CheckSettings& settings) {
    if (tuning == nullptr) {
        return {};
    }
    tuning->note_other_drivers(targets);
    return [tuning, &settings](CaseRunner& runner, const Case& checked, Outcome& outcome) {
        tuning->apply(runner, checked, settings, outcome);
    };
}

RunEnding run_and_report(const std::string& folder, ResultsWriter& writer, const Recorder& recorder,
                         const std::function<void()>& work) {
    try {
        work();
    } catch (const Interrupted&) {
        report_run(folder);
        return {128 + stop_signal(), true};
    } catch (const InputError&) {
        write_run_files_after_error(folder);
        throw;
    }
    writer.finish();
    const ReportedRun reported = report_run(folder);
    for (const auto& sentences : {recorder.outdated_known_failures(), recorder.near_misses(), reported.doubts}) {
        std::ranges::for_each(sentences, print_message);
    }
    return {reported.conclusion.status};
}

}  // namespace aclbench
