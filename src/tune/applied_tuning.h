#pragma once

#include <atomic>

#include "session/case_runner.h"
#include "tune/tuning_file.h"

namespace aclbench {

/// What `run --tuning` names: a tuning file, or one mapping of parameters for every case. Lanes may share it.
class AppliedTuning {
public:
    /// Throws InputError.
    explicit AppliedTuning(const std::string& typed);

    /// Changes whenever the parameters do, so that `--resume` does not mix two tunings.
    std::string fingerprint() const;
    /// Warns of the targets' devices for which the file has parameters only under another driver.
    void note_other_drivers(const std::vector<Target>& targets) const;

    /// Gives an offered outcome its parameters and the verdict of `validate` on them.
    void apply(CaseRunner& runner, const Case& checked, const CheckSettings& settings, Outcome& outcome);
    int64_t applied() const { return applied_; }

private:
    void apply_given(CaseRunner& runner, const Case& checked, Outcome& outcome);
    void apply_found(CaseRunner& runner, const Case& checked, const TunedCase& found, bool may_choose_impl,
                     Outcome& outcome);

    std::optional<Value> given_;
    std::string path_;
    Tuning tuning_;
    std::atomic<int64_t> applied_ = 0;
};

}  // namespace aclbench
