#pragma once

#include <mutex>
#include <shared_mutex>
#include <unordered_set>

#include "run/progress.h"
#include "run/recorder.h"
#include "sweep/case_stream.h"

namespace aclbench {

/// Takes every case of a sweep through every target, and appends the records.
class SweepRun {
public:
    /// Gives an offered outcome its tuned parameters.
    using Tuner = std::function<void(const Case&, Outcome&)>;
    /// Times a case's passing outcomes. Nothing else runs meanwhile.
    using Timer = std::function<void(Lane&, const Case&, std::vector<Outcome>&)>;

    SweepRun(const std::vector<Target>& targets, const CheckSettings& settings, Recorder& recorder);

    /// For `--resume`: this record exists already.
    void keep(const CaseRecord& record);
    /// Either function may be empty. Throws Interrupted and InputError.
    void run(CaseStream& cases, ResultsWriter& writer, const Tuner& tuner, const Timer& timer);

private:
    uint64_t record_key(const std::string& id, const std::string& backend, const std::string& device,
                        const std::string& impl) const;
    bool is_kept(const Case& checked, size_t target, const std::string& impl) const;
    std::vector<Outcome> check_everywhere(Lane& lane, const Case& checked, const Tuner& tuner) const;

    const std::vector<Target>& targets_;
    const CheckSettings& settings_;
    Recorder& recorder_;
    std::unordered_set<uint64_t> kept_;
};

}  // namespace aclbench
