#pragma once

#include "results/results_file.h"
#include "results/status_counts.h"
#include "session/case_runner.h"
#include "session/known_failures.h"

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
    /// A sentence for each entry that excused nothing, and missed a failure by one key, as after a slip in typing it.
    std::vector<std::string> near_misses() const;

    CaseRecord record_of(const Case& checked, const Outcome& outcome) const;
    /// A `run` on the same targets with the same options. `arguments` are already quoted.
    std::string run_command(const std::string& arguments) const;

    /// For showing progress. The verdict comes from the results file.
    void count(const CaseRecord& record) { counts_.add(record.verdict.status); }
    const StatusCounts& counts() const { return counts_; }

private:
    struct Entry {
        KnownFailure known;
        bool failed = false;
        bool passed = false;
        std::string near_miss = {};
    };

    void note_near_misses(const Case& checked, const Outcome& outcome);
    bool covers(const KnownFailure& known, const Case& checked, const Outcome& outcome) const;

    const std::vector<Target>& targets_;
    Invocation invocation_;
    std::vector<Entry> entries_;
    StatusCounts counts_;
};

}  // namespace aclbench
