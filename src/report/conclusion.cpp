#include "report/conclusion.h"

#include <fmt/core.h>

#include "base/text.h"

namespace aclbench {

Conclusion conclude(const Evaluation& evaluation) {
    const auto sentence = [&evaluation](const char* word, std::vector<std::string> clauses) {
        if (!evaluation.tally.empty()) {
            clauses.insert(clauses.begin(), evaluation.tally);
        }
        return fmt::format("{}: {}.", word, join(clauses, "; "));
    };
    using Word = Conclusion::Word;
    if (!evaluation.complete) {
        std::vector<std::string> clauses = evaluation.failures;
        clauses.emplace_back("the run was interrupted, so cases are missing");
        return {Word::interrupted, exit_failed, {sentence("INTERRUPTED", clauses), Tone::bad}};
    }
    if (evaluation.failing_results > 0 || !evaluation.failures.empty()) {
        return {Word::failed, exit_failed, {sentence("FAILED", evaluation.failures), Tone::bad}};
    }
    if (!evaluation.anything_ran) {
        return {Word::nothing_ran, exit_no_verdict, {sentence("NOTHING RAN", evaluation.doubts), Tone::warning}};
    }
    if (!evaluation.doubts.empty()) {
        return {Word::undecided, exit_no_verdict, {sentence("UNDECIDED", evaluation.doubts), Tone::warning}};
    }
    return {Word::ok, exit_ok, {sentence("OK", {}), Tone::good}};
}

}  // namespace aclbench
