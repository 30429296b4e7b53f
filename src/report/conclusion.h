#pragma once

#include <string>
#include <vector>

#include "report/document.h"

namespace aclbench {

enum ExitStatus { exit_ok = 0, exit_failed = 1, exit_bad_input = 2, exit_no_verdict = 3 };

/// What the records of a run, or of two compared runs, show. Each text is a clause without a full stop.
struct Evaluation {
    /// Such as "12 passed, 1 failed". It may be empty.
    std::string tally;
    bool complete = true;
    bool anything_ran = true;
    /// How many results fail the run.
    int64_t failing_results = 0;
    /// Causes of failure that the tally does not tell.
    std::vector<std::string> failures;
    /// Reasons why the absence of failures proves too little.
    std::vector<std::string> doubts;
};

struct Conclusion {
    enum class Word { ok, failed, interrupted, nothing_ran, undecided };
    Word word = Word::ok;
    ExitStatus status = exit_ok;
    /// "FAILED: 12 passed, 1 crashed."
    Phrase headline;
};

/// The only place where a verdict's word and its exit status are chosen.
Conclusion conclude(const Evaluation& evaluation);

}  // namespace aclbench
