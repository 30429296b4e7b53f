#pragma once

#include <unordered_set>

#include "session/progress.h"
#include "session/recorder.h"
#include "session/timer.h"
#include "sweep/case_stream.h"

namespace aclbench {

/// Takes every case of a sweep through every target, and appends the records.
class SweepRun {
public:
    /// Gives an offered outcome its tuned parameters.
    using Tuner = std::function<void(CaseRunner&, const Case&, Outcome&)>;

    SweepRun(const std::vector<Target>& targets, const Baseline& baseline, const CheckSettings& settings,
             Recorder& recorder);

    /// For `--resume`: this record exists already.
    void keep(const CaseRecord& record);
    /// `tuner` may be empty and `timer` null. Throws Interrupted and InputError.
    void run(CaseStream& cases, ResultsWriter& writer, const Tuner& tuner, Timer* timer);

    /// Timed records that are not the baseline's, and have no ratio to it.
    int64_t uncompared() const { return uncompared_; }
    /// 0 where the baseline is also what is under test.
    int64_t baseline_failures() const { return baseline_failures_; }

private:
    uint64_t record_key(const std::string& id, const std::string& backend, const std::string& device,
                        const std::string& impl) const;
    bool is_kept(const Case& checked, size_t target, const std::string& impl) const;
    void check_on(CaseRunner& runner, const Case& checked, size_t target, const Tuner& tuner,
                  std::vector<Outcome>& outcomes) const;
    std::vector<Outcome> check_everywhere(CaseRunner& runner, const Case& checked, const Tuner& tuner) const;
    void count(const CaseRecord& record);

    const std::vector<Target>& targets_;
    const Baseline& baseline_;
    const CheckSettings& settings_;
    Recorder& recorder_;
    std::unordered_set<uint64_t> kept_;
    int64_t uncompared_ = 0;
    int64_t baseline_failures_ = 0;
};

}  // namespace aclbench
