#pragma once

#include <functional>
#include <memory>
#include <string>

#include "results/record.h"

namespace aclbench {

/// With its parents, unless it exists. Throws InputError.
void create_folder(const std::string& folder);

/// Appends to a folder's results.jsonl, which it locks against other runs. Every function throws InputError if the
/// file cannot be written in full. Not thread-safe.
class ResultsWriter {
public:
    /// Creates the folder. Refuses one that holds a run.
    static ResultsWriter start(const std::string& folder, const RunRecord& run);
    /// Continues the folder's run, or starts one if it holds none. Drops a torn last line and an `end` line, and calls
    /// `on_kept` for each case that stays. Refuses another sweep, shard, seed, set of targets, settings, kernel or
    /// file of known failures.
    static ResultsWriter resume(const std::string& folder, const RunRecord& run,
                                const std::function<void(const CaseRecord&)>& on_kept);
    ResultsWriter(ResultsWriter&&) noexcept;
    ~ResultsWriter();

    /// The line is in the file when this returns.
    void append(const CaseRecord& record);
    /// Writes the `end` line. An interrupted run does not call it.
    void finish();

private:
    struct State;
    explicit ResultsWriter(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

}  // namespace aclbench
