#pragma once

#include <array>

#include "op/catalogue.h"
#include "results/results_file.h"
#include "run/lane.h"
#include "sweep/known_failures.h"

namespace aclbench {

/// How the user started the program, for the rerun lines.
struct Invocation {
    std::string program;
    /// Options, already quoted, without which a case would run differently.
    std::string options;
};

/// Turns outcomes into records, holds them to the known failures, and counts them. Not thread-safe.
class Recorder {
public:
    Recorder(const std::vector<Target>& targets, Invocation invocation, std::vector<KnownFailure> known_failures);

    /// Makes a failure that the file lists a `known_failure`, and notes a listed case that passed.
    void apply_known_failures(const Case& checked, Outcome& outcome);
    bool is_known_failure(const Case& checked, const Outcome& outcome) const;
    /// A sentence for each entry that matched cases, none of which failed.
    std::vector<std::string> outdated_known_failures() const;

    CaseRecord record_of(const Case& checked, const Outcome& outcome) const;

    void count(const CaseRecord& record);
    int64_t count_of(CaseStatus status) const { return counts_[static_cast<size_t>(status)]; }
    int64_t failures() const {
        return count_of(CaseStatus::fail) + count_of(CaseStatus::crash) + count_of(CaseStatus::timeout);
    }
    int64_t regressions() const { return regressions_; }

private:
    struct Entry {
        KnownFailure known;
        bool failed = false;
        bool passed = false;
    };

    bool covers(const KnownFailure& known, const Case& checked, const Outcome& outcome) const;

    const std::vector<Target>& targets_;
    Invocation invocation_;
    std::vector<Entry> entries_;
    std::array<int64_t, 8> counts_{};
    int64_t regressions_ = 0;
};

/// "conv2d 1x5x7x7 -> 3 filters 3x3, nhwc f32, dst padded right 2".
std::string title_of(const Case& checked);

/// See RunRecord::defaults.
Value key_defaults(const Catalogue& catalogue);

}  // namespace aclbench
